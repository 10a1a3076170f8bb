"""Lay the items of a HEIF container out as a file: the inverse of `Container.parse`."""

from uncast.io.containers.boxes import packed
from uncast.io.containers.items import Container, Item, essential_bit


def pack(container: Container) -> bytes:
    stored = {number: item for number, item in container.items.items() if item.kind}
    targets = [number for item in stored.values() for numbers in item.references.values() for number in numbers]
    id_size = 4 if max([*container.items, *targets]) > 0xFFFF else 2
    tables = dict(container.meta) | {
        b"iinf": _list(stored, id_size),
        b"iref": _links(stored, id_size),
        b"iprp": _descriptions(container.items, id_size),
        b"idat": b"".join(item.data for item in stored.values() if item.inline),
    }

    def front(data_at: int) -> bytes:
        filled = tables | {b"iloc": _locations(stored, id_size, data_at)}
        meta = packed((kind, body) for kind, body in filled.items() if body)
        return packed([(b"ftyp", container.brands), (b"meta", _version(0) + meta)])

    data = b"".join(item.data for item in stored.values() if not item.inline)
    return front(len(front(0)) + 8) + packed([(b"mdat", data)])


def _version(version: int, flags: int = 0) -> bytes:
    return bytes([version, 0, 0, flags])


def _list(items: dict[int, Item], id_size: int) -> bytes:
    is_wide, unprotected = id_size == 4, bytes(2)
    entries = []
    for number, item in items.items():
        head = _version(3 if is_wide else 2, item.hidden) + number.to_bytes(id_size) + unprotected
        entries.append((b"infe", head + item.kind + item.entry))
    return _version(is_wide) + len(items).to_bytes(id_size) + packed(entries)


def _links(items: dict[int, Item], id_size: int) -> bytes:
    links = []
    for number, item in items.items():
        for kind, targets in item.references.items():
            listed = b"".join(target.to_bytes(id_size) for target in targets)
            links.append((kind, number.to_bytes(id_size) + len(targets).to_bytes(2) + listed))
    return _version(id_size == 4) + packed(links) if links else b""


def _descriptions(items: dict[int, Item], id_size: int) -> bytes:
    distinct = dict.fromkeys(box for item in items.values() for box, _ in item.properties)
    indices = {box: index for index, box in enumerate(distinct, 1)}
    width = 2 if len(indices) >= essential_bit(1) else 1
    described = sorted(number for number, item in items.items() if item.properties)
    table = bytearray(_version(id_size == 4, width == 2) + len(described).to_bytes(4))
    for number in described:
        table += number.to_bytes(id_size) + bytes([len(items[number].properties)])
        for box, essential in items[number].properties:
            table += (indices[box] + (essential_bit(width) if essential else 0)).to_bytes(width)
    return packed([(b"ipco", packed(indices)), (b"ipma", bytes(table))])


def _locations(items: dict[int, Item], id_size: int, data_at: int) -> bytes:
    four_byte_fields, this_file, one_extent = b"\x44\0", bytes(2), b"\0\1"
    table = bytearray(_version(2 if id_size == 4 else 1) + four_byte_fields + len(items).to_bytes(id_size))
    next_at = {False: data_at, True: 0}
    for number, item in items.items():
        table += number.to_bytes(id_size) + int(item.inline).to_bytes(2) + this_file
        if item.data:
            table += one_extent + next_at[item.inline].to_bytes(4) + len(item.data).to_bytes(4)
        else:
            table += bytes(2)  # An extent of no length would mean the whole file.
        next_at[item.inline] += len(item.data)
    return bytes(table)

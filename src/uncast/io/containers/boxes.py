"""The items of a HEIF container (ISO/IEC 23008-12), which HEIC and AVIF share."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from uncast.errors import UncastError

Box = tuple[bytes, bytes]
"""A type and a body."""


class _Cursor:
    """Reads big-endian numbers from the body of a box that starts with a version and flags."""

    def __init__(self, body: bytes) -> None:
        self.body, self.at = body, 0
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, size: int) -> int:
        self.at += size
        if self.at > len(self.body):
            raise UncastError("the HEIF data is cut off")
        return int.from_bytes(self.body[self.at - size : self.at])

    def rest(self) -> bytes:
        return self.body[self.at :]


def boxes(data: bytes) -> Iterator[Box]:
    at = 0
    while at + 8 <= len(data):
        size, header = int.from_bytes(data[at : at + 4]) or len(data) - at, 8
        if size == 1:
            size, header = int.from_bytes(data[at + 8 : at + 16]), 16
        if size < header:
            return
        yield data[at + 4 : at + 8], data[at + header : at + size]
        at += size


def _packed(*children: Box) -> bytes:
    return b"".join((len(body) + 8).to_bytes(4) + kind + body for kind, body in children)


@dataclass
class Item:
    kind: bytes = b""
    entry: bytes = b""
    """What follows the type in its `infe` box: the name and any content type."""
    data: bytes = b""
    properties: list[tuple[Box, bool]] = field(default_factory=list)
    """Each with whether it is essential, in order."""
    references: dict[bytes, list[int]] = field(default_factory=dict)
    inline: bool = False
    """Whether the data lies in the `idat` box."""

    def property(self, kind: bytes, prefix: bytes = b"") -> bytes:
        return next((body for (name, body), _ in self.properties if name == kind and body.startswith(prefix)), b"")

    def size(self) -> tuple[int, int]:
        """Width and height as coded."""
        extent = self.property(b"ispe")
        return int.from_bytes(extent[4:8]), int.from_bytes(extent[8:12])


@dataclass
class Container:
    brands: bytes
    meta: list[Box]
    primary: int
    items: dict[int, Item]
    """By id. Groups of items, which may have properties too, have no `kind`."""

    @classmethod
    def parse(cls, data: bytes) -> Container:
        top = dict(boxes(data))
        if b"meta" not in top:
            raise UncastError("the HEIF data is cut off, or holds no still picture")
        meta = list(boxes(top[b"meta"][4:]))
        named, items = dict(meta), dict[int, Item]()
        for _, body in boxes(named[b"iinf"][8 if named[b"iinf"][0] else 6 :]):
            entry = _Cursor(body)
            number, _, code = entry.take(2 if entry.version < 3 else 4), entry.take(2), entry.take(4)
            items[number] = Item(code.to_bytes(4), entry.rest())
        _locate(_Cursor(named[b"iloc"]), items, data, named.get(b"idat", b""))
        (_, listed), *associations = boxes(named[b"iprp"])
        properties = list(boxes(listed))
        for table in (_Cursor(body) for kind, body in associations if kind == b"ipma"):
            width = 2 if table.flags & 1 else 1
            for _ in range(table.take(4)):
                item = items.setdefault(table.take(4 if table.version else 2), Item())
                marked = [divmod(table.take(width), 1 << 8 * width - 1) for _ in range(table.take(1))]
                item.properties += [(properties[index - 1], bool(essential)) for essential, index in marked if index]
        if b"iref" in named:
            width = 4 if named[b"iref"][0] else 2
            for kind, body in boxes(named[b"iref"][4:]):
                link = _Cursor(bytes(4) + body)
                source = items[link.take(width)]
                source.references.setdefault(kind, []).extend(link.take(width) for _ in range(link.take(2)))
        return cls(top[b"ftyp"], meta, int.from_bytes(named[b"pitm"][4:]), items)

    def referring(self, kind: bytes, target: int) -> list[Item]:
        return [item for item in self.items.values() if target in item.references.get(kind, ())]

    def __bytes__(self) -> bytes:
        """The file, with the same items and references but the data and properties as they are now."""
        stored = {number: item for number, item in self.items.items() if item.kind}
        properties = list(dict.fromkeys(box for item in self.items.values() for box, _ in item.properties))
        described = sorted((number, item) for number, item in self.items.items() if item.properties)
        wide, long_ids = len(properties) > 127, max(self.items) > 0xFFFF
        table = bytes([long_ids, 0, 0, wide]) + len(described).to_bytes(4)
        for number, item in described:
            table += number.to_bytes(2 + 2 * long_ids) + bytes([len(item.properties)])
            for box, essential in item.properties:
                table += (essential << 7 + 8 * wide | properties.index(box) + 1).to_bytes(1 + wide)
        inline, outside = (b"".join(item.data for item in stored.values() if item.inline == x) for x in (True, False))

        def front(start: int) -> bytes:
            locations, ends = (
                bytes([1 + long_ids, 0, 0, 0, 0x44, 0]) + len(stored).to_bytes(2 + 2 * long_ids),
                [start, 0],
            )
            for number, item in stored.items():
                locations += number.to_bytes(2 + 2 * long_ids) + bytes([0, item.inline, 0, 0, 0, 1])
                locations += ends[item.inline].to_bytes(4) + len(item.data).to_bytes(4)
                ends[item.inline] += len(item.data)
            new = {
                b"iloc": locations,
                b"idat": inline,
                b"iprp": _packed((b"ipco", _packed(*properties)), (b"ipma", table)),
            }
            meta = _packed(*((kind, new.get(kind, body)) for kind, body in self.meta))
            return _packed((b"ftyp", self.brands), (b"meta", bytes(4) + meta))

        return front(len(front(0)) + 8) + _packed((b"mdat", outside))


def _locate(table: _Cursor, items: dict[int, Item], data: bytes, inline: bytes) -> None:
    (offset_size, length_size), (base_size, index_size) = divmod(table.take(1), 16), divmod(table.take(1), 16)
    id_size = 2 if table.version < 2 else 4
    for _ in range(table.take(id_size)):
        item = items[table.take(id_size)]
        item.inline = bool(table.version and table.take(2) & 15)
        source, _, base = inline if item.inline else data, table.take(2), table.take(base_size)
        for _ in range(table.take(2)):
            table.take(index_size if table.version else 0)
            start = base + table.take(offset_size)
            stop = start + (table.take(length_size) or len(source) - start)
            if stop > len(source):
                raise UncastError("the HEIF data is cut off")
            item.data += source[start:stop]

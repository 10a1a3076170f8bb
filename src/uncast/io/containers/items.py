"""The items of a HEIF container (ISO/IEC 23008-12), which HEIC and AVIF share."""

from dataclasses import dataclass, field

from uncast.errors import UncastError
from uncast.io.containers import boxes
from uncast.io.containers.boxes import Box, Cursor

_IN_FILE, _IN_IDAT = 0, 1


@dataclass
class Item:
    kind: bytes = b""
    entry: bytes = b"\0"
    """What follows the type in its `infe` box: the name and any content type."""
    data: bytes = b""
    properties: list[tuple[Box, bool]] = field(default_factory=list)
    """Each with whether it is essential, in order."""
    references: dict[bytes, list[int]] = field(default_factory=dict)
    inline: bool = False
    """Whether the data lies in the `idat` box."""
    hidden: bool = False

    def property(self, kind: bytes, prefix: bytes = b"") -> bytes:
        """The body of its first property of this type, or nothing."""
        return next((box.body for box, _ in self.properties if box.kind == kind and box.body.startswith(prefix)), b"")

    def set_property(self, kind: bytes, body: bytes, essential: bool = False, prefix: bytes = b"") -> None:
        """Replace it, add it or, with no body, remove it. Descriptions go before crops and turns, as they must."""
        new = [(Box(kind, body), essential)] if body else []
        for index, (box, _) in enumerate(self.properties):
            if box.kind == kind and box.body.startswith(prefix):
                self.properties[index : index + 1] = new
                return
        transforms = [b"clap", b"irot", b"imir"]
        self.properties += new
        self.properties.sort(key=lambda entry: transforms.index(entry[0].kind) if entry[0].kind in transforms else -1)

    def size(self) -> tuple[int, int]:
        """Width and height as coded."""
        extent = self.property(b"ispe")
        return int.from_bytes(extent[4:8]), int.from_bytes(extent[8:12])


@dataclass
class Container:
    brands: bytes
    meta: list[Box]
    """The boxes inside `meta`. Those that describe the items are made anew from `items`."""
    primary: int
    items: dict[int, Item]
    """By id. Groups of items, which may have properties too, have no `kind`."""

    @classmethod
    def parse(cls, data: bytes) -> Container:
        meta = boxes.parse(boxes.find(data, b"meta")[4:])
        named = {box.kind: box.body for box in meta}
        if not named.keys() >= {b"iinf", b"iloc", b"iprp", b"pitm"}:
            raise UncastError("the HEIF data is cut off, or holds no still picture")
        container = cls(boxes.find(data, b"ftyp"), meta, int.from_bytes(named[b"pitm"][4:]), _list(named[b"iinf"]))
        container.item(container.primary)
        container._locate(Cursor(named[b"iloc"]), data, named.get(b"idat", b""))
        container._describe(named[b"iprp"])
        if b"iref" in named:
            container._link(Cursor(named[b"iref"]))
        return container

    def item(self, number: int) -> Item:
        if number not in self.items:
            raise UncastError("the HEIF data is damaged: it refers to an item that it lacks")
        return self.items[number]

    @property
    def main(self) -> Item:
        return self.items[self.primary]

    def referring(self, kind: bytes, target: int) -> list[Item]:
        return [item for item in self.items.values() if target in item.references.get(kind, ())]

    def add(self, item: Item) -> None:
        """Under an id that no item or group of items has."""
        groups = boxes.parse(dict(self.meta).get(b"grpl", b""))
        self.items[max([*self.items, *(int.from_bytes(group.body[4:8]) for group in groups)]) + 1] = item

    def remove(self, item: Item) -> None:
        """With what is said about it alone."""
        number = next(number for number, other in self.items.items() if other is item)
        about_it = [key for key, other in self.items.items() if list(other.references.values()) == [[number]]]
        for key in {number, *about_it}:
            del self.items[key]

    def _locate(self, table: Cursor, data: bytes, inline: bytes) -> None:
        offset_size, length_size = divmod(table.take(1), 16)
        base_size, index_size = divmod(table.take(1), 16)
        id_size = 2 if table.version < 2 else 4
        allowance = 2 * len(data)  # Items that all point at the same bytes must not multiply them.
        for _ in range(table.take(id_size)):
            item = self.item(table.take(id_size))
            method = table.take(2) & 15 if table.version else _IN_FILE
            other_file, base = table.take(2), table.take(base_size)
            if other_file or method not in (_IN_FILE, _IN_IDAT):
                raise UncastError("HEIF items that lie in other files or items are not supported")
            item.inline, extents = method == _IN_IDAT, []
            source = inline if item.inline else data
            for _ in range(table.take(2)):
                table.take(index_size if table.version else 0)
                start = base + table.take(offset_size)
                length = table.take(length_size) or len(source) - start
                allowance -= max(length, 1)
                if length < 0 or start + length > len(source) or allowance < 0:
                    raise UncastError("the HEIF data is cut off")
                extents.append(source[start : start + length])
            item.data = b"".join(extents)

    def _describe(self, body: bytes) -> None:
        properties = boxes.parse(boxes.find(body, b"ipco"))
        for table in (Cursor(box.body) for box in boxes.parse(body) if box.kind == b"ipma"):
            width = 2 if table.flags & 1 else 1
            for _ in range(table.take(4)):
                item = self.items.setdefault(table.take(4 if table.version else 2), Item())
                for _ in range(table.take(1)):
                    essential, index = divmod(table.take(width), essential_bit(width))
                    if index > len(properties):
                        raise UncastError("the HEIF data is damaged: it refers to a property that it lacks")
                    if index:
                        item.properties.append((properties[index - 1], bool(essential)))

    def _link(self, table: Cursor) -> None:
        width = 4 if table.version else 2
        for kind, body in boxes.parse(table.rest()):
            link = Cursor(bytes(4) + body)
            targets = self.item(link.take(width)).references.setdefault(kind, [])
            targets.extend(link.take(width) for _ in range(link.take(2)))


def essential_bit(width: int) -> int:
    """The bit that marks a property as essential, in an index of so many bytes."""
    return 0x8000 if width == 2 else 0x80


def _list(body: bytes) -> dict[int, Item]:
    table, items = Cursor(body), {}
    table.take(4 if table.version else 2)
    for box in boxes.parse(table.rest()):
        entry = Cursor(box.body)
        number = entry.take(2 if entry.version < 3 else 4)
        entry.take(2)  # Its protection.
        items[number] = Item(entry.take(4).to_bytes(4), entry.rest(), hidden=bool(entry.flags & 1))
    return items

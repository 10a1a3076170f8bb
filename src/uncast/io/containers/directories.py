"""TIFF's directories of tags, which EXIF also uses. Values stay as bytes, so that tags we do not know survive."""

import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

ASCII, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 2, 3, 4, 5, 7, 16
_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}

ORIENTATION, EXIF, GPS, INTEROP, MAKER_NOTE = 0x112, 0x8769, 0x8825, 0xA005, 0x927C
SUB_IFDS, DNG_VERSION = 330, 50706
KEPT_IN_PLACE_UP_TO = 1 << 20


@dataclass(frozen=True)
class Tag:
    kind: int
    value: bytes
    offset: int = 0
    """Where the value lay in its file."""


@dataclass
class Directory:
    order: str
    """`<` or `>`."""
    tags: dict[int, Tag] = field(default_factory=dict)
    children: dict[int, Directory] = field(default_factory=dict)
    following: int = 0
    """The offset of the next directory in the file."""

    def numbers(self, code: int) -> list[int]:
        """A tag's values as unsigned integers."""
        tag = self.tags.get(code)
        return np.frombuffer(tag.value, f"{self.order}u{_SIZES[tag.kind]}").tolist() if tag else []

    def number(self, code: int, default: int = 0) -> int:
        return next(iter(self.numbers(code)), default)

    def value(self, code: int) -> bytes:
        return self.tags[code].value if code in self.tags else b""

    def child(self, code: int) -> Directory:
        return self.children.get(code) or Directory(self.order)

    def set_number(self, code: int, number: int) -> None:
        self.tags[code] = Tag(SHORT, struct.pack(f"{self.order}H", number))

    @property
    def pinned(self) -> Tag | None:
        """The maker note, if it is to stay at its old offset: many point into themselves from the file's start."""
        note = self.child(EXIF).tags.get(MAKER_NOTE)
        return note if note and 16 <= note.offset < KEPT_IN_PLACE_UP_TO and len(note.value) > 8 else None


def _formats(order: str, big: bool) -> tuple[struct.Struct, struct.Struct, struct.Struct]:
    """Of a directory's count, an entry and an offset."""
    count, offset = ("Q", "Q") if big else ("H", "I")
    entry = f"HH{offset}{8 if big else 4}s"
    return struct.Struct(order + count), struct.Struct(order + entry), struct.Struct(order + offset)


def _unpack(layout: struct.Struct, data: Any, at: int) -> tuple[Any, ...]:
    return layout.unpack(data[at : at + layout.size])


def parse(data: Any, at: int | None = None, depth: int = 0) -> Directory:
    """The directory at an offset, by default the first. Cameras write broken tags, so those are passed over."""
    directory = Directory("<" if data[:2] == b"II" else ">")
    big = data[2:4] in (b"+\0", b"\0+")
    count, entry, pointer = _formats(directory.order, big)
    try:
        at = _unpack(pointer, data, 8 if big else 4)[0] if at is None else at
        first, length = at + count.size, _unpack(count, data, at)[0]
        for place in range(first, first + length * entry.size, entry.size):
            code, kind, items, inline = _unpack(entry, data, place)
            size = items * _SIZES.get(kind, len(data) + 1)
            offset = pointer.unpack(inline)[0] if size > len(inline) else place + entry.size - len(inline)
            if offset + size <= len(data) and kind in _SIZES:
                directory.tags[code] = Tag(kind, bytes(data[offset : offset + size]), offset)
        directory.following = _unpack(pointer, data, first + length * entry.size)[0]
    except struct.error, OverflowError:
        pass
    for code in {EXIF, GPS, INTEROP} & directory.tags.keys():
        if depth < 2:
            directory.children[code] = parse(data, directory.number(code), depth + 1)
        del directory.tags[code]
    return directory


def serialise(directory: Directory, at: int, big: bool = False, pinned: Tag | None = None) -> tuple[bytes, int]:
    """The bytes of a directory that will lie at the even offset `at`, and the offset of its link to the next."""
    count, entry, pointer = _formats(directory.order, big)
    link = at + count.size + (len(directory.tags) + len(directory.children)) * entry.size
    heap_at, heap, tags = link + pointer.size, bytearray(), dict(directory.tags)
    for code, child in directory.children.items():
        tags[code] = Tag(LONG8 if big else LONG, pointer.pack(heap_at + len(heap)))
        heap += serialise(child, heap_at + len(heap), big, pinned)[0]
    entries = []
    for code, tag in sorted(tags.items()):
        inline = tag.value
        if tag is pinned:
            inline = pointer.pack(tag.offset)
        elif len(inline) > pointer.size:
            inline = pointer.pack(heap_at + len(heap))
            heap += tag.value + bytes(len(tag.value) % 2)
        entries.append(entry.pack(code, tag.kind, len(tag.value) // _SIZES[tag.kind], inline))
    return b"".join([count.pack(len(tags)), *entries, pointer.pack(0), heap]), link


def as_exif(directory: Directory) -> bytes:
    """A whole TIFF structure that holds just this directory."""
    if not directory.tags and not directory.children:
        return b""
    note = directory.pinned
    front = bytes(note.offset - 8) + note.value + bytes((note.offset + len(note.value)) % 2) if note else b""
    header = (b"II" if directory.order == "<" else b"MM") + struct.pack(f"{directory.order}HI", 42, 8 + len(front))
    return header + front + serialise(directory, 8 + len(front), pinned=note)[0]

"""TIFF's directories of tags, which EXIF also uses. Values stay as bytes, so that tags we do not know survive."""

import struct
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from uncast.io.containers.tags import EXIF, GPS, INTEROP, MAKER_NOTE

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL, LONG8 = 1, 2, 3, 4, 5, 7, 10, 16
SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
"""Bytes in one value of each kind."""
KEPT_IN_PLACE_UP_TO = 1 << 20
_MOST_TAGS = 0xFFFF


class Sliceable(Protocol):
    """Bytes, or a `Window` on a file."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> bytes | bytearray: ...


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
    link: int = 0
    """Where `following` lay."""

    def numbers(self, code: int) -> list[int]:
        """A tag's values as unsigned integers."""
        tag = self.tags.get(code)
        return np.frombuffer(tag.value, f"{self.order}u{SIZES[tag.kind]}").tolist() if tag else []

    def number(self, code: int, default: int = 0) -> int:
        return next(iter(self.numbers(code)), default)

    def value(self, code: int) -> bytes:
        return self.tags[code].value if code in self.tags else b""

    def child(self, code: int) -> Directory:
        return self.children.get(code) or Directory(self.order)

    def set_number(self, code: int, number: int) -> None:
        self.tags[code] = Tag(SHORT, struct.pack(f"{self.order}H", number))

    def in_order(self, order: str) -> Directory:
        """With the same values in this byte order."""
        if order == self.order:
            return self
        tags = {code: _swapped(tag) for code, tag in self.tags.items()}
        return Directory(order, tags, {code: child.in_order(order) for code, child in self.children.items()})

    @property
    def pinned(self) -> Tag | None:
        """The maker note, if it is to stay at its old offset: many point into themselves from the file's start."""
        note = self.child(EXIF).tags.get(MAKER_NOTE)
        return note if note and 16 <= note.offset < KEPT_IN_PLACE_UP_TO and len(note.value) > 8 else None


def _swapped(tag: Tag) -> Tag:
    size = 4 if tag.kind in (RATIONAL, SIGNED_RATIONAL) else SIZES[tag.kind]
    return replace(tag, value=np.frombuffer(tag.value, f"u{size}").byteswap().tobytes())


class _Layout(NamedTuple):
    length: struct.Struct
    entry: struct.Struct
    pointer: struct.Struct


def _layout(order: str, big: bool) -> _Layout:
    formats = ("Q", "HHQ8s", "Q") if big else ("H", "HHI4s", "I")
    return _Layout(*(struct.Struct(order + letters) for letters in formats))


def parse(data: Sliceable, at: int | None = None, depth: int = 0) -> Directory:
    """The directory at an offset, by default the first. Cameras write broken tags, so those are passed over."""
    header = data[:16]
    directory = Directory("<" if header[:2] == b"II" else ">")
    if len(header) < 8:
        return directory
    layout = _layout(directory.order, big=header[2:4] in (b"+\0", b"\0+"))
    try:
        if at is None:
            (at,) = layout.pointer.unpack_from(header, layout.pointer.size)
        _fill(directory, data, at, layout)
    except struct.error, OverflowError:
        pass  # It is cut off. The tags before the cut stand.
    for code in (EXIF, GPS, INTEROP):
        if code in directory.tags:
            if depth < 2:
                directory.children[code] = parse(data, directory.number(code), depth + 1)
            del directory.tags[code]
    return directory


def _fill(directory: Directory, data: Sliceable, at: int, layout: _Layout) -> None:
    first, step = at + layout.length.size, layout.entry.size
    (length,) = layout.length.unpack(data[at:first])
    link = first + min(length, _MOST_TAGS) * step
    table = data[first:link]
    allowance = 2 * len(data)  # Tags that all point at the same bytes must not multiply them.
    for place in range(first, link, step):
        code, kind, items, inline = layout.entry.unpack_from(table, place - first)
        size = items * SIZES.get(kind, 0)
        offset = layout.pointer.unpack(inline)[0] if size > len(inline) else place + step - len(inline)
        if kind in SIZES and offset + size <= len(data) and size <= allowance:
            directory.tags[code] = Tag(kind, bytes(data[offset : offset + size]), offset)
            allowance -= size
    (directory.following,) = layout.pointer.unpack(data[link : link + layout.pointer.size])
    directory.link = link


def serialise(directory: Directory, at: int, big: bool = False, pinned: Tag | None = None) -> tuple[bytes, int]:
    """The bytes of a directory that will lie at the even offset `at`, and the offset of its link to the next."""
    length, entry, pointer = _layout(directory.order, big)
    link = at + length.size + (len(directory.tags) + len(directory.children)) * entry.size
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
        entries.append(entry.pack(code, tag.kind, len(tag.value) // SIZES[tag.kind], inline))
    return b"".join([length.pack(len(tags)), *entries, pointer.pack(0), heap]), link


def as_exif(directory: Directory) -> bytes:
    """A whole TIFF structure that holds just this directory."""
    if not directory.tags and not directory.children:
        return b""
    note = directory.pinned
    front = bytes(note.offset - 8) + note.value if note else b""
    front += bytes(len(front) % 2)
    mark = b"II*\0" if directory.order == "<" else b"MM\0*"
    at = 8 + len(front)
    return mark + struct.pack(f"{directory.order}I", at) + front + serialise(directory, at, pinned=note)[0]

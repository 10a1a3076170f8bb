"""The boxes of ISO base media files (ISO/IEC 14496-12), of which HEIC, AVIF, JPEG XL and MP4 are made."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from uncast.errors import UncastError
from uncast.io.containers.window import Window


class Box(NamedTuple):
    kind: bytes
    body: bytes


class Place(NamedTuple):
    """Where a box lies."""

    kind: bytes
    start: int
    body: int
    end: int


class Cursor:
    """Reads big-endian numbers from the body of a box that starts with a version and flags."""

    def __init__(self, body: bytes) -> None:
        self._body, self._at = body, 0
        self.version, self.flags = self.take(1), self.take(3)

    def take(self, size: int) -> int:
        self._at += size
        if self._at > len(self._body):
            raise UncastError("the data is cut off")
        return int.from_bytes(self._body[self._at - size : self._at])

    def rest(self) -> bytes:
        return self._body[self._at :]


def places(data: bytes | Window) -> Iterator[Place]:
    """Up to the first bytes that are no box. The last may claim to end after `data` does."""
    at = 0
    while at + 8 <= len(data):
        size, header = int.from_bytes(data[at : at + 4]), 8
        if size == 0:
            size = len(data) - at
        elif size == 1:
            size, header = int.from_bytes(data[at + 8 : at + 16]), 16
        if size < header:
            return
        yield Place(data[at + 4 : at + 8], at, at + header, at + size)
        at += size


def parse(data: bytes) -> list[Box]:
    return [Box(place.kind, data[place.body : place.end]) for place in places(data)]


def packed(boxes: Iterable[tuple[bytes, bytes]]) -> bytes:
    """The inverse of `parse`."""
    return b"".join((len(body) + 8).to_bytes(4) + kind + body for kind, body in boxes)


def find(data: bytes, *path: bytes) -> bytes:
    """The body of the first box down a path of types, or nothing."""
    for kind in path:
        data = next((data[place.body : place.end] for place in places(data) if place.kind == kind), b"")
    return data


def replaced(data: bytes, path: tuple[bytes, ...], new: bytes) -> bytes:
    """With `new` as the body of the boxes down a path of types."""
    if not path:
        return new
    return packed((kind, replaced(body, path[1:], new) if kind == path[0] else body) for kind, body in parse(data))

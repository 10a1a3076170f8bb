"""Check the elements of a Matroska or WebM file (RFC 8794, RFC 9559). FFmpeg passes over damage without an error."""

import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from uncast.errors import UncastError
from uncast.io.containers.window import Window

_SEGMENT, _CLUSTER, _CHECKSUM = map(bytes.fromhex, ("18538067", "1f43b675", "bf"))
_IN_CLUSTERS = set(map(bytes.fromhex, ("e7", "a7", "ab", "a3", "a0", "af", "5854", "ec", "bf")))
"""The time, position and size before, three kinds of block, silent tracks, padding and the checksum."""
_OUTER_NAME = 4
"""Bytes in the name of any element that lies beside the clusters."""
_BLOCK = 1 << 22


class _Element(NamedTuple):
    name: bytes
    body: int
    end: int | None
    """None if it was written to a pipe, and runs on until something that it cannot hold."""


def checked(file: IO[bytes]) -> Iterator[int]:
    """Offsets, up to each of which the file has been found whole."""
    data = Window(file)
    at, end = 0, len(data)
    while at < end:
        element = _element(data, at)
        if element.name == _SEGMENT:
            at, end = element.body, element.end or end
        elif element.name == _CLUSTER:
            _check_sum(data, element)
            at = element.body
        elif element.end and (element.name in _IN_CLUSTERS or len(element.name) == _OUTER_NAME):
            at = element.end
        else:
            raise UncastError("the video data is damaged")
        yield at


def _element(data: Window, at: int) -> _Element:
    """A size of all ones is unknown."""
    name = _number(data, at)
    size = _number(data, at + len(name))
    body, unknown = at + len(name) + len(size), 2 ** (7 * len(size)) - 1
    length = int.from_bytes(size) & unknown
    if length == unknown:
        return _Element(name, body, None)
    if body + length > len(data):
        raise UncastError("the video data is cut off" if name == _SEGMENT else "the video data is cut off or damaged")
    return _Element(name, body, body + length)


def _number(data: Window, at: int) -> bytes:
    """Its first byte has a leading zero for each further byte."""
    width = 9 - int.from_bytes(data[at : at + 1]).bit_length()
    if at + width > len(data):
        raise UncastError("the video data is cut off or damaged")
    return data[at : at + width]


def _check_sum(data: Window, cluster: _Element) -> None:
    if cluster.end is None or data[cluster.body : cluster.body + 1] != _CHECKSUM:
        return
    stated, found = _element(data, cluster.body).body, 0
    for start in range(stated + 4, cluster.end, _BLOCK):
        found = zlib.crc32(data[start : min(start + _BLOCK, cluster.end)], found)
    if found != int.from_bytes(data[stated : stated + 4], "little"):
        raise UncastError("the video data is damaged")

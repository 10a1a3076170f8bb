"""The marker segments of a JPEG stream (ITU-T T.81, annex B)."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from uncast.errors import UncastError

START, END = b"\xff\xd8\xff", b"\xff\xd9"
APP0, APP1, APP2, APP11, APP13, APP14, APP15 = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xEE, 0xEF
COMMENT, SCAN, TABLES, RESTART_INTERVAL = 0xFE, 0xDA, 0xDB, 0xDD
LONGEST = 65533
"""The most bytes in a segment's body."""
JFIF_END = 20
"""Where the start marker and the JFIF segment that libjpeg always writes end."""
MOST_PIXELS_A_BYTE = 512
"""With Huffman coding, each block of 64 pixels takes a bit at least."""
_MOST_FALSE_STARTS = 64
"""Chance gives one in 16 MB of video. Each may cost a walk to the end, so their number is limited."""
_HUFFMAN_TABLES, _EXTENSION, _ARITHMETIC_TABLES = 0xC4, 0xC8, 0xCC
_FRAMES = set(range(0xC0, 0xD0)) - {_HUFFMAN_TABLES, _EXTENSION, _ARITHMETIC_TABLES}
"""Those after `_EXTENSION` are coded arithmetically."""
_PROGRESSIVE_FRAMES = (0xC2, 0xC6, 0xCA, 0xCE)
_WITH_BODY = {*range(0xC0, 0xD0), *range(SCAN, APP15 + 1), COMMENT}
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")


class Segment(NamedTuple):
    marker: int
    body: bytes
    offset: int = 0
    """Where the body lay in its file."""

    def __bytes__(self) -> bytes:
        return struct.pack(">BBH", 0xFF, self.marker, len(self.body) + 2) + self.body

    @property
    def is_metadata(self) -> bool:
        return APP0 <= self.marker <= APP15 or self.marker == COMMENT

    def has(self, marker: int, prefix: bytes) -> bool:
        return self.marker == marker and self.body.startswith(prefix)


@dataclass(frozen=True)
class Frame:
    marker: int
    depth: int
    height: int
    width: int
    components: bytes
    """For each: its id, its sampling factors and its quantisation table."""

    @property
    def channels(self) -> int:
        return len(self.components) // 3

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def progressive(self) -> bool:
        return self.marker in _PROGRESSIVE_FRAMES

    @property
    def arithmetic(self) -> bool:
        return self.marker > _EXTENSION


class Stream(NamedTuple):
    segments: list[Segment]
    end: int
    """The offset of the first byte after it."""
    is_closed: bool
    """Whether it has its end marker. If not, it ends with the data of its last scan."""


def walk(data: bytes, start: int = 0, stop: int | None = None) -> Stream:
    """The stream that begins at `start` and does not go past `stop`."""
    stop = len(data) if stop is None else stop
    segments: list[Segment] = []
    at = start + 2
    while found := _MARKER.search(data, at, stop):
        marker, at = data[found.end() - 1], found.end()
        if found[0] == END:
            return Stream(segments, at, True)
        length = int.from_bytes(data[at : at + 2])
        if marker not in _WITH_BODY or length < 2 or at + length > stop:
            break
        segments.append(Segment(marker, data[at + 2 : at + length], at + 2))
        at += length
    while segments and segments[-1].marker != SCAN:
        segments.pop()
    if not segments:
        raise UncastError("the JPEG data is cut off")
    return Stream(segments, end_of_scan(data, segments[-1], stop), False)


def embedded(block: bytes) -> Iterator[tuple[int, int, Frame]]:
    """The start, the end and the frame of each whole JPEG in other data."""
    at, false_starts = 0, 0
    while (start := block.find(START, at)) >= 0 and false_starts < _MOST_FALSE_STARTS:
        try:
            stream = walk(block, start)
            found = frame(stream.segments) if stream.is_closed else None
        except UncastError:
            found = None
        if found:
            at = stream.end
            yield start, at, found
        else:
            at, false_starts = start + 1, false_starts + 1


def end_of_scan(data: bytes, scan: Segment, stop: int) -> int:
    """Where the coded data after a scan's header ends."""
    found = _MARKER.search(data, scan.offset + len(scan.body), stop)
    return found.start() if found else stop


def frame(segments: list[Segment]) -> Frame:
    for marker, body, _ in segments:
        if marker in _FRAMES and len(body) >= 9:
            depth, height, width = struct.unpack_from(">BHH", body)
            return Frame(marker, depth, height, width, body[6:])
    raise UncastError("the JPEG data holds no picture")


def size(segments: list[Segment]) -> int:
    """How many bytes they take in a file."""
    return sum(4 + len(segment.body) for segment in segments)

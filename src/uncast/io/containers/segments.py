"""The marker segments of a JPEG stream (ITU-T T.81, annex B)."""

import re
import struct
from dataclasses import dataclass

from uncast.errors import UncastError

START = b"\xff\xd8\xff"
APP0, APP1, APP2, APP13, APP14, COMMENT, SCAN, END = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE, 0xDA, 0xD9
LONGEST = 65533
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")


@dataclass(frozen=True)
class Segment:
    marker: int
    body: bytes
    offset: int = 0
    """Where the body lay in its file."""

    def __bytes__(self) -> bytes:
        return struct.pack(">BBH", 0xFF, self.marker, len(self.body) + 2) + self.body

    @property
    def is_metadata(self) -> bool:
        return APP0 <= self.marker <= 0xEF or self.marker == COMMENT

    def has(self, marker: int, prefix: bytes) -> bool:
        return self.marker == marker and self.body.startswith(prefix)


@dataclass(frozen=True)
class Frame:
    progressive: bool
    depth: int
    height: int
    width: int
    components: bytes
    """For each: its id, its sampling factors and its quantisation table."""

    @property
    def channels(self) -> int:
        return len(self.components) // 3


def walk(data: bytes, start: int = 0, header_only: bool = False) -> tuple[list[Segment], int]:
    """The segments of the stream at `start`, and the offset at which it ends."""
    segments: list[Segment] = []
    at = start + 2
    while found := _MARKER.search(data, at):
        marker, at = data[found.end() - 1], found.end()
        if marker == END:
            return segments, at
        length = int.from_bytes(data[at : at + 2])
        if marker == START[1] or length < 2:
            break
        segments.append(Segment(marker, data[at + 2 : at + length], at + 2))
        at += length
        if marker == SCAN and header_only:
            return segments, at
    raise UncastError("the JPEG data is cut off")


def frame(segments: list[Segment]) -> Frame:
    for segment in segments:
        if segment.marker in _FRAMES:
            return Frame(segment.marker & 3 == 2, *struct.unpack_from(">BHH", segment.body), segment.body[6:])  # type: ignore[call-arg]
    raise UncastError("the JPEG data holds no picture")

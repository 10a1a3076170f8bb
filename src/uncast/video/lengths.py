"""Whether a file is as long as it says. FFmpeg takes an AVI or a Matroska file that is cut off for a shorter one."""

import io
from typing import IO

_UNKNOWN_RIFF_SIZE = 0xFFFFFFFF
_SEGMENT = bytes.fromhex("18538067")
_EBML_HEADER = 256
"""More bytes than come before a Matroska file's segment."""


def is_cut_off(file: IO[bytes], kind: str) -> bool:
    """`kind` is FFmpeg's name for the container. One that was written to a pipe states no length, and passes."""
    length = file.seek(0, io.SEEK_END)
    if kind == "avi":
        return _end_of_riff(file) > length
    return kind == "matroska" and _end_of_segment(file) > length


def _end_of_riff(file: IO[bytes]) -> int:
    """An AVI of more than a gigabyte has several outermost chunks."""
    end = file.seek(0)
    while file.read(4) == b"RIFF":
        size = int.from_bytes(file.read(4), "little")
        if size == _UNKNOWN_RIFF_SIZE:
            break
        end += 8 + size
        file.seek(end + end % 2)
    return end


def _end_of_segment(file: IO[bytes]) -> int:
    """Its size has a marker bit, and a leading zero for each further byte. All ones mean unknown (RFC 8794)."""
    file.seek(0)
    before, _, after = file.read(_EBML_HEADER).partition(_SEGMENT)
    if not after:
        return 0
    width = 9 - after[0].bit_length()
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(after[:width]) & unknown
    return 0 if size == unknown else len(before) + len(_SEGMENT) + width + size

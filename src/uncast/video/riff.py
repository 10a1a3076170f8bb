"""The chunks of an AVI's header that FFmpeg does not write, such as the date and a camera's own data."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from uncast.io.metadata import signatures

_HEADER = 8
_FIRST_CHUNK = 12
_UNKNOWN_SIZE = 0xFFFFFFFF
_WRITTEN_AGAIN = {b"avih", b"strl", b"odml", b"INFO", b"movi", b"idx1", b"JUNK"}


@dataclass(frozen=True)
class Chunk:
    name: bytes
    """A list has the name of its type."""
    start: int
    end: int


def chunks(file: IO[bytes], start: int, end: int) -> Iterator[Chunk]:
    """Those that lie whole between two offsets."""
    end = min(end, file.seek(0, io.SEEK_END))
    while start + _HEADER <= end:
        file.seek(start)
        name, size = file.read(4), int.from_bytes(file.read(4), "little")
        stop = start + _HEADER + size + size % 2
        if stop > end + size % 2:
            return
        yield Chunk(file.read(4) if name == b"LIST" else name, start, stop)
        start = stop


def _inside(file: IO[bytes], parent: Chunk) -> list[Chunk]:
    return list(chunks(file, parent.start + _FIRST_CHUNK, parent.end))


def _outermost(file: IO[bytes]) -> list[Chunk]:
    file.seek(4)
    return list(chunks(file, _FIRST_CHUNK, _HEADER + int.from_bytes(file.read(4), "little")))


def is_cut_off(file: IO[bytes]) -> bool:
    """An AVI of more than a gigabyte has several outermost chunks. One that was written to a pipe states no length."""
    end = file.seek(0)
    while file.read(4) == b"RIFF":
        size = int.from_bytes(file.read(4), "little")
        if size == _UNKNOWN_SIZE:
            break
        end += _HEADER + size
        file.seek(end + end % 2)
    return end > file.seek(0, io.SEEK_END)


def extras(file: IO[bytes]) -> tuple[bytes, list[str]]:
    """The chunks to carry over, and the names of what cannot be."""
    found = []
    for chunk in _outermost(file):
        found += _inside(file, chunk) if chunk.name == b"hdrl" else [chunk]
    kept, left_out = b"", []
    for chunk in found:
        if chunk.name == signatures.RIFF_CHUNK:
            left_out.append(signatures.LOST)
        elif chunk.name == b"strl" and any(part.name == b"strd" for part in _inside(file, chunk)):
            left_out.append("the camera's data in a track's header")
        elif chunk.name not in _WRITTEN_AGAIN:
            file.seek(chunk.start)
            kept += file.read(chunk.end - chunk.start).ljust(chunk.end - chunk.start, b"\0")
    return kept, left_out


def muxer_options(kept: bytes) -> dict[str, str]:
    """They make FFmpeg leave padding that `kept` fits in."""
    return {"metadata_header_padding": str(len(kept) + 4)}


def put_back(file: IO[bytes], kept: bytes) -> None:
    """Write `kept` over the start of the padding."""
    padding = next(chunk for chunk in _outermost(file) if chunk.name == b"JUNK")
    rest = padding.end - padding.start - len(kept) - _HEADER
    file.seek(padding.start)
    file.write(kept + b"JUNK" + rest.to_bytes(4, "little"))

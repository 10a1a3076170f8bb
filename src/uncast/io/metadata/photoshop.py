"""Photoshop's image resources, the block in which JPEG files keep IPTC."""

import struct
from collections.abc import Iterator

PREFIX = b"Photoshop 3.0\0"
IPTC, _IPTC_DIGEST = 0x0404, 0x0425
_RESOLUTION, _OLD_THUMBNAIL, _THUMBNAIL = 0x03ED, 0x0409, 0x040C


def _resources(block: bytes) -> Iterator[tuple[int, bytes, slice]]:
    """Of each: its number, its contents, and where the whole of it lies."""
    at = 0
    while block[at : at + 4] == b"8BIM" and at + 12 <= len(block):
        name_size = 1 + block[at + 6]
        size_at = at + 6 + name_size + name_size % 2
        start, size = size_at + 4, int.from_bytes(block[size_at : size_at + 4])
        end = start + size + size % 2
        yield int.from_bytes(block[at + 4 : at + 6]), block[start : start + size], slice(at, end)
        at = end


def iptc_in(block: bytes) -> bytes:
    return next((contents for number, contents, _ in _resources(block) if number == IPTC), b"")


def with_iptc(block: bytes, iptc: bytes) -> bytes:
    """With this IPTC, or none, in place of its own."""
    if iptc_in(block) == iptc:
        return block
    others = b"".join(block[place] for number, _, place in _resources(block) if number not in (IPTC, _IPTC_DIGEST))
    new = b"8BIM" + struct.pack(">HHI", IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)
    return others + bytes(len(others) % 2) + new if iptc else others


def bound(block: bytes) -> tuple[str, ...]:
    """The name of what it holds that other formats do not get."""
    carried = (IPTC, _IPTC_DIGEST, _RESOLUTION, _OLD_THUMBNAIL, _THUMBNAIL)
    has_more = any(number not in carried for number, _, _ in _resources(block))
    return ("Photoshop's paths and settings",) if has_more else ()

"""The chunks of a PNG file (W3C PNG, third edition, section 5)."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from uncast.errors import UncastError
from uncast.io.limits import MOST_TEXT

SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Chunk(NamedTuple):
    kind: bytes
    body: bytes

    @property
    def is_safe_to_copy(self) -> bool:
        """Whether it still holds when the pixels change, as the case of its last letter says."""
        return self.kind[3:].islower()


def parse(data: bytes, hollow: tuple[bytes, ...] = ()) -> tuple[list[Chunk], bytes]:
    """The chunks, and whatever follows the last. Those of the kinds in `hollow` lack their bodies, to save a copy."""
    chunks: list[Chunk] = []
    at = len(SIGNATURE)
    while not chunks or chunks[-1].kind != b"IEND":
        size, kind = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        if at + size + 12 > len(data):
            raise UncastError("the PNG data is cut off")
        if not kind.isalpha():
            raise UncastError("the PNG data is damaged")
        chunks.append(Chunk(kind, b"" if kind in hollow else data[at + 8 : at + 8 + size]))
        at += size + 12
    return chunks, data[at:]


def pieces(chunks: Iterable[Chunk]) -> list[bytes]:
    """A file, in parts to be joined or written."""
    parts = [SIGNATURE]
    for kind, body in chunks:
        parts += [len(body).to_bytes(4), kind, body, zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)]
    return parts


def inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    whole = inflater.decompress(data, MOST_TEXT)
    if inflater.unconsumed_tail:
        raise UncastError(f"a text or profile in it is above the limit of {MOST_TEXT >> 20} MB")
    return whole

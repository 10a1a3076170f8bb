"""A PNG's text chunks, and the blocks that ImageMagick and ExifTool store in them as hexadecimal digits."""

import re
import zlib

from uncast.io.containers.chunks import Chunk, inflated

KINDS = (b"tEXt", b"zTXt", b"iTXt")
PROFILE = b"Raw profile type "


def keyword(chunk: Chunk) -> bytes:
    """Nothing for a chunk that is not text."""
    return chunk.body[:80].partition(b"\0")[0] if chunk.kind in KINDS else b""


def text(chunk: Chunk) -> bytes:
    rest = chunk.body.partition(b"\0")[2]
    if chunk.kind == b"tEXt":
        return rest
    if chunk.kind == b"zTXt":
        return inflated(rest[1:])
    is_packed = rest[0]
    _language, _translated_keyword, body = rest[2:].split(b"\0", 2)
    return inflated(body) if is_packed else body


def plain(name: bytes, body: bytes) -> Chunk:
    """In UTF-8, uncompressed, and with no language."""
    return Chunk(b"iTXt", name + bytes(5) + body)


def profile(chunk: Chunk) -> bytes:
    _name, _length, *digits = text(chunk).split() or (b"", b"")
    pairs = re.sub(rb"[^0-9a-fA-F]", b"", b"".join(digits))
    return bytes.fromhex(pairs[: len(pairs) // 2 * 2].decode())


def holding(name: bytes, block: bytes) -> Chunk:
    """The inverse of `profile`."""
    body = b"\n%s\n%8d\n%s\n" % (name, len(block), block.hex("\n", -36).encode())
    return Chunk(b"zTXt", PROFILE + name + b"\0\0" + zlib.compress(body))

"""The chunks of a WebP file (RFC 9649, section 2)."""

from uncast.errors import UncastError

type Chunk = tuple[bytes, bytes]
"""A type and a body."""


def parse(data: bytes) -> tuple[list[Chunk], bytes]:
    """The chunks, and whatever follows the end that the header gives."""
    end = 8 + int.from_bytes(data[4:8], "little")
    if not 12 <= end <= len(data):
        raise UncastError("the WebP data is cut off")
    return chunks(data, 12, end), data[end:]


def chunks(data: bytes, at: int, end: int) -> list[Chunk]:
    found = []
    while at + 8 <= end:
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        if at + 8 + size > end:
            raise UncastError("the WebP data is cut off")
        found.append((data[at : at + 4], data[at + 8 : at + 8 + size]))
        at += 8 + size + size % 2
    return found


def joined(parts: list[Chunk]) -> bytes:
    """The inverse of `chunks`."""
    return b"".join(kind + len(data).to_bytes(4, "little") + data + bytes(len(data) % 2) for kind, data in parts)


def packed(parts: list[Chunk]) -> bytes:
    """A whole file."""
    return joined([(b"RIFF", b"WEBP" + joined(parts))])

"""The blocks of a GIF file (GIF89a, sections 17 to 27)."""

from typing import NamedTuple

from uncast.errors import UncastError

PICTURE, EXTENSION, END = b",", b"!", b";"
COMMENT, APPLICATION = b"!\xfe", b"!\xff"
_SCREEN_SIZE, _SCREEN_FLAGS = 13, 10
_PICTURE_SIZE, _PICTURE_FLAGS = 10, 9
_HAS_PALETTE, _PALETTE_SIZE = 0x80, 7
_LONGEST = 255


class Block(NamedTuple):
    """The screen's description, a picture, an extension, or the end with all that follows it."""

    head: bytes
    palette: bytes = b""
    data: bytes = b""
    """As stored: in parts, each led by its length."""

    def __bytes__(self) -> bytes:
        return self.head + self.palette + self.data

    def is_application(self, name: bytes) -> bool:
        return self.head == APPLICATION and self.data[1:].startswith(name)


def parse(data: bytes) -> list[Block]:
    """Joined, the blocks are the file again. A file that lacks only its end mark is given one."""
    found = [_with_palette(data, 0, _SCREEN_SIZE, _SCREEN_FLAGS)]
    at = len(bytes(found[0]))
    while (mark := data[at : at + 1]) not in (END, b""):
        if mark == PICTURE:
            block = _with_palette(data, at, _PICTURE_SIZE, _PICTURE_FLAGS)
            start = at + len(bytes(block))
            at = _end_of_parts(data, start + 1)  # After the size of the first code.
        elif mark == EXTENSION:
            block, start = Block(data[at : at + 2]), at + 2
            at = _end_of_parts(data, start)
        elif mark == b"\0":  # Some writers pad between blocks.
            block, start, at = Block(b""), at, at + 1
        else:
            raise UncastError("the GIF data is damaged")
        found.append(block._replace(data=data[start:at]))
    return [*found, Block(END, data=data[at + 1 :])]


def _with_palette(data: bytes, at: int, size: int, flags_at: int) -> Block:
    head = data[at : at + size]
    flags = head[flags_at] if len(head) == size else 0
    colours = 2 << (flags & _PALETTE_SIZE) if flags & _HAS_PALETTE else 0
    if at + size + 3 * colours > len(data):
        raise UncastError("the GIF data is cut off")
    return Block(head, data[at + size : at + size + 3 * colours])


def _end_of_parts(data: bytes, at: int) -> int:
    while at < len(data):
        if not data[at]:
            return at + 1
        at += 1 + data[at]
    raise UncastError("the GIF data is cut off")


def placed(picture: Block, screen: Block, left: int, top: int) -> Block:
    """A picture moved to this place on another screen. It takes the palette of its own screen along."""
    size = picture.head[5:_PICTURE_FLAGS]
    flags = picture.head[_PICTURE_FLAGS] | screen.head[_SCREEN_FLAGS] & (_HAS_PALETTE | _PALETTE_SIZE)
    head = PICTURE + left.to_bytes(2, "little") + top.to_bytes(2, "little") + size + bytes([flags])
    return Block(head, screen.palette, picture.data)


def joined(parts: bytes) -> bytes:
    """The contents of data that is stored in parts."""
    contents, at = bytearray(), 0
    while at < len(parts):
        contents += parts[at + 1 : at + 1 + parts[at]]
        at += 1 + parts[at]
    return bytes(contents)


def in_parts(contents: bytes) -> bytes:
    """The inverse of `joined`."""
    parts = [contents[at : at + _LONGEST] for at in range(0, len(contents), _LONGEST)]
    return b"".join(bytes([len(part)]) + part for part in parts) + b"\0"

"""How a HEIF item is tiled, cropped and turned."""

import struct

import numpy as np

from uncast.core.image import upright
from uncast.io.containers.boxes import Box
from uncast.io.containers.items import Container, Item

_TURNS = (b"irot", b"imir")
_CORNERS = np.arange(4).reshape(2, 2)
_APERTURE = struct.Struct(">4IiIiI")


def tiles(container: Container, item: Item) -> list[Item]:
    """The coded pictures that make it, row by row."""
    return [container.item(number) for number in item.references[b"dimg"]] if item.kind == b"grid" else [item]


def first_tile(container: Container) -> Item:
    return tiles(container, container.main)[0]


def columns(item: Item) -> int:
    """How many tiles make a row."""
    return item.data[3] + 1 if item.kind == b"grid" else 1


def tiled_size(container: Container, item: Item) -> tuple[int, int]:
    """The width and height that its tiles cover."""
    found, across = tiles(container, item), columns(item)
    width, height = found[0].size()
    return width * across, height * (len(found) // across)


def orientation(item: Item) -> int:
    """Its rotations and mirrorings, as one EXIF orientation."""
    shown = _CORNERS
    for (kind, body), _ in item.properties:
        if kind == b"irot":
            shown = np.rot90(shown, body[0] & 3)
        elif kind == b"imir":
            shown = np.flip(shown, body[0] & 1)
    return next(turn for turn in range(1, 9) if np.array_equal(upright(_CORNERS, turn), shown))


def set_orientation(item: Item, turn: int) -> None:
    others = [entry for entry in item.properties if entry[0].kind not in _TURNS]
    for mirror in [], [(Box(b"imir", b"\1"), True)]:
        for quarters in range(4):
            rotation = [(Box(b"irot", bytes([quarters])), True)] if quarters else []
            item.properties = [*others, *rotation, *mirror]
            if orientation(item) == turn:
                return


def crop(item: Item) -> tuple[slice, slice]:
    """The rows and the columns of the coded picture that are shown."""
    full_width, full_height = item.size()
    if not (aperture := item.property(b"clap")):
        return slice(0, full_height), slice(0, full_width)
    fractions = _APERTURE.unpack(aperture)
    width, height, across, down = (top / bottom for top, bottom in zip(fractions[::2], fractions[1::2], strict=True))
    left, top = int(across + (full_width - width) / 2), int(down + (full_height - height) / 2)
    return slice(top, top + round(height)), slice(left, left + round(width))


def shown_size(item: Item) -> tuple[int, int]:
    """Height and width after the crop, before any turn."""
    rows, across = crop(item)
    return rows.stop - rows.start, across.stop - across.start


def set_coded_size(item: Item, coded: Item) -> None:
    """Take the size of `coded`, which an encoder padded, and crop it to what `item` showed."""
    (height, width), (rows, across) = shown_size(item), crop(item)
    full_width, full_height = coded.size()
    centre = 2 * across.start + width - full_width, 2, 2 * rows.start + height - full_height, 2
    item.set_property(b"ispe", coded.property(b"ispe"))
    item.set_property(b"clap", _APERTURE.pack(width, 1, height, 1, *centre), essential=True)

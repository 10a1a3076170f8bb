"""Put new pixels into the items of a HEIF container, tile for tile."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from uncast.core.bands import cores, using_cores
from uncast.core.image import Image, as_stored, upright
from uncast.errors import UncastError
from uncast.io.containers.items import Container, Item
from uncast.io.conversion import in_srgb
from uncast.io.formats.heif import details, geometry
from uncast.io.metadata import profiles, thumbnails

CODED = (b"hvc1", b"av01")
RGB_MATRIX, BT709_MATRIX, BT601_MATRIX, BT2020_MATRIX = 0, 1, 6, 9
_FULL_RANGE = 0x80
_CODING_PROPERTIES = (b"hvcC", b"av1C", b"pixi")
_LAYER_PROPERTIES = (b"a1op", b"lsel", b"a1lx")


@dataclass(frozen=True)
class Coding:
    bits: int
    chroma: str
    """One of 420, 422 and 444, or 400 for grey."""
    code_points: tuple[int, int, int] | None
    """The primaries, the transfer curve and the matrix (ITU-T H.273), where the file gives them."""
    quality: int | None = None
    """None for the codec's usual one."""

    @property
    def is_lossless(self) -> bool:
        """Encoders store RGB itself only for that purpose. A stated quality overrides it."""
        is_rgb = self.chroma == "444" and self.code_points is not None and self.code_points[2] == RGB_MATRIX
        return is_rgb and self.quality is None

    @property
    def written_points(self) -> tuple[int, int, int]:
        """With a matrix that both encoders have."""
        primaries, transfer, matrix = self.code_points or (profiles.UNSPECIFIED,) * 3
        is_kept = self.is_lossless or matrix in (BT709_MATRIX, BT2020_MATRIX)
        return primaries, transfer, matrix if is_kept else BT601_MATRIX

    @property
    def nclx(self) -> bytes:
        return details.NCLX.pack(b"nclx", *self.written_points, _FULL_RANGE)


type Encoder = Callable[[np.ndarray, Coding], bytes]
"""Gives a whole file, in full range, of contiguous grey or RGB samples with any alpha."""


def graft(container: Container, image: Image, coding: Coding, encode: Encoder) -> list[str]:
    """Replace the main picture and draw its thumbnails again. Names what had to go."""
    main, left_out = container.main, []
    _replace(container, main, image.pixels, coding, encode)
    for item in container.referring(b"thmb", container.primary):
        if item.kind == b"jpeg":
            item.data = thumbnails.all_redrawn(item.property(b"jpgC") + item.data, image)
            item.set_property(b"jpgC", b"")
        elif geometry.tiles(container, item)[0].kind == geometry.first_tile(container).kind:
            _redraw(container, item, image, coding, encode)
        else:
            container.remove(item)
            left_out.append("a thumbnail in another codec")
    return left_out


def _redraw(container: Container, item: Item, image: Image, coding: Coding, encode: Encoder) -> None:
    height, width = geometry.shown_size(item)
    turned = as_stored(upright(image.pixels, geometry.orientation(container.main)), geometry.orientation(item))
    small = replace(image, pixels=thumbnails.shrunk(turned, width, height), alpha=None)
    points = details.code_points(container, item) or coding.code_points
    if image.space.is_hdr and points and points[1] not in profiles.HDR_TRANSFERS.values():
        small = in_srgb(small, coding.bits)
    _replace(container, item, small.pixels, replace(coding, code_points=points), encode)


def _replace(container: Container, item: Item, pixels: np.ndarray, coding: Coding, encode: Encoder) -> None:
    tiles = geometry.tiles(container, item)
    (width, height), (rows, columns) = tiles[0].size(), geometry.crop(item)
    threads = min(cores(), len(tiles))
    share = cores() // threads

    def coded(index: int) -> Item:
        row, column = divmod(index, geometry.columns(item))
        part = _part(pixels, row * height - rows.start, column * width - columns.start, height, width)
        with using_cores(share):
            made = Container.parse(encode(part[..., 0].copy() if coding.chroma == "400" else part, coding))
        return geometry.tiles(made, made.main)[0]

    with ThreadPoolExecutor(threads) as pool:
        for tile, new in zip(tiles, pool.map(coded, range(len(tiles))), strict=True):
            if new.size() != tile.size():
                if tile is not item:
                    raise UncastError(f"HEIC tiles of {width}x{height} pixels cannot be encoded")
                geometry.set_coded_size(tile, new)
            _take_coding(tile, new)
    for target in (item, *tiles):
        if target.property(b"colr", b"nclx"):
            target.set_property(b"colr", coding.nclx, prefix=b"nclx")
        if target.property(b"pixi") and tiles[0].property(b"pixi"):
            target.set_property(b"pixi", tiles[0].property(b"pixi"))


def _part(pixels: np.ndarray, top: int, left: int, height: int, width: int) -> np.ndarray:
    """A contiguous rectangle, with the edges repeated where it reaches outside."""
    rows = np.arange(top, top + height).clip(0, pixels.shape[0] - 1)
    columns = np.arange(left, left + width).clip(0, pixels.shape[1] - 1)
    inside = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if inside.shape[:2] == (height, width):
        return np.ascontiguousarray(inside)
    return np.ascontiguousarray(inside[rows - rows[0]][:, columns - columns[0]])


def _take_coding(tile: Item, new: Item) -> None:
    fresh = {box.kind: (box, essential) for box, essential in new.properties if box.kind in _CODING_PROPERTIES}
    kept = [entry for entry in tile.properties if entry[0].kind not in _LAYER_PROPERTIES]
    tile.data, tile.properties = new.data, [fresh.get(box.kind, (box, essential)) for box, essential in kept]

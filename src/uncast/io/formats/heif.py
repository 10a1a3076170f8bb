"""HEIC and AVIF. The new picture is grafted into the source's container, so gain maps, depth and metadata stay."""

import copy
import io
import struct
from dataclasses import replace
from typing import IO, Any

import imagecodecs
import numpy as np

from uncast.core.bands import cores
from uncast.core.image import Image, Metadata, as_stored, split_channels, upright
from uncast.errors import UncastError, needs_extra
from uncast.io.containers import directories
from uncast.io.containers.boxes import Container, Item
from uncast.io.conversion import at_depth, depth
from uncast.io.formats import pillow
from uncast.io.limits import check_size
from uncast.io.metadata import exif, profiles, thumbnails

QUALITY = {"heic": 64, "avif": 85}
_CODED = (b"hvc1", b"av01")
_ALPHA = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1")


def _pillow_heif() -> Any:
    with needs_extra("heic"):
        import pillow_heif
    return pillow_heif


def _orientation(item: Item) -> int:
    """HEIF's rotations and mirrorings, as one EXIF orientation."""
    shown = corners = np.arange(4).reshape(2, 2)
    for (kind, body), _ in item.properties:
        if kind in (b"irot", b"imir"):
            shown = np.rot90(shown, body[0] & 3) if kind == b"irot" else np.flip(shown, body[0] & 1)
    return next(turn for turn in range(1, 9) if np.array_equal(upright(corners, turn), shown))


def _crop(item: Item) -> tuple[slice, slice]:
    """The part of the coded picture that is shown."""
    width, height = item.size()
    if not (aperture := item.property(b"clap")):
        return slice(0, height), slice(0, width)
    w, h, x, y = (top / bottom for top, bottom in struct.iter_unpack(">iI", aperture))
    left, top = int(x + (width - w) / 2), int(y + (height - h) / 2)
    return slice(top, top + round(h)), slice(left, left + round(w))


def _tiles(container: Container, item: Item) -> list[Item]:
    return [container.items[number] for number in item.references[b"dimg"]] if item.kind == b"grid" else [item]


def _details(container: Container) -> tuple[Item | None, Item | None]:
    """The EXIF and XMP items of the main picture."""
    about = container.referring(b"cdsc", container.primary)
    tiff = next((item for item in [*about, *container.items.values()] if item.kind == b"Exif"), None)
    return tiff, next((item for item in about if b"application/rdf+xml" in item.entry), None)


def _tiff_start(item: Item) -> int:
    return 4 + int.from_bytes(item.data[:4])


def read(file: IO[bytes], kind: str) -> Image:
    data = file.read()
    container = Container.parse(data)
    main = container.items[container.primary]
    check_size(*main.size())
    tiles = _tiles(container, main)
    nclx, icc = (main.property(b"colr", name) or tiles[0].property(b"colr", name) for name in (b"nclx", b"prof"))
    tagged = profiles.from_code_points(*struct.unpack_from(">HH", nclx, 4)) if nclx else {}
    icc = (icc or main.property(b"colr", b"rICC"))[4:]
    if kind == "avif" and b"avis" in container.brands:
        if tiles[0].property(b"av1C")[2] & 0x40:
            raise UncastError("animated AVIF of more than 8 bits is not supported")
        return pillow.read(io.BytesIO(data), kind, None if icc else tagged)
    _check_simple(container, main, tiles)
    tiff_item, xmp = _details(container)
    tiff = tiff_item.data[_tiff_start(tiff_item) :] if tiff_item else b""
    turn = _orientation(main)
    if kind == "avif":
        flags = tiles[0].property(b"av1C")[2]
        bits = 8 if not flags & 0x40 else 12 if flags & 0x20 else 10
        samples = imagecodecs.avif_decode(data, numthreads=cores())[_crop(main)]
    else:
        picture = _pillow_heif().open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
        bits, samples = picture.info["bit_depth"], np.array(as_stored(np.asarray(picture), turn), order="C")
        if not nclx and not icc and (stream := picture.info.get("nclx_profile")):
            tagged = profiles.from_code_points(stream["color_primaries"], stream["transfer_characteristics"])
    attached = [item.property(b"auxC")[4:] for item in container.referring(b"auxl", container.primary)]
    extras = any(not name.startswith(_ALPHA) for name in attached) or container.referring(b"dimg", container.primary)
    bound = ("the gain map or depth map",) if extras else ()
    metadata = Metadata(kind, turn, tiff, icc, xmp.data if xmp else b"", native=container, bound=bound)
    pixels, alpha = split_channels(samples)
    fields = exif.colour(icc, directories.parse(tiff)) or tagged
    return Image(pixels, white=2**bits - 1, alpha=alpha, metadata=metadata, **fields)


def _check_simple(container: Container, main: Item, tiles: list[Item]) -> None:
    if any(tile.kind not in _CODED for tile in tiles):
        raise UncastError(f"HEIF pictures of the kind {tiles[0].kind.decode('latin-1')} are not supported")
    if b"prem" in main.references:
        raise UncastError("premultiplied alpha is not supported in HEIF")
    parts = {number for item in container.items.values() for number in item.references.get(b"dimg", ())}
    for number, item in container.items.items():
        is_own = number == container.primary or number in parts or item.references.keys() & {b"auxl", b"thmb"}
        if item.kind in (*_CODED, b"grid") and not is_own:
            raise UncastError("HEIF files that hold several photos are not supported")


def write(image: Image, file: IO[bytes], quality: int | None, kind: str) -> list[str]:
    if not isinstance(image.metadata.native, Container):
        return _write_new(image, file, quality or QUALITY[kind], kind)
    container = copy.deepcopy(image.metadata.native)
    main, bits = container.items[container.primary], depth(image)
    pixels = at_depth(image, bits).pixels
    for item in (main, *container.referring(b"thmb", container.primary)):
        rows, columns = _crop(item)
        height, width = rows.stop - rows.start, columns.stop - columns.start
        if item is not main:
            turned = as_stored(upright(pixels, image.metadata.orientation), _orientation(item))
            _replace_picture(container, item, thumbnails.shrunk(turned, width, height), bits, quality or QUALITY[kind])
        elif pixels.shape[:2] == (height, width):
            _replace_picture(container, item, pixels, bits, quality or QUALITY[kind])
        else:
            return write(replace(image, metadata=replace(image.metadata, native=None)), file, quality, kind)
    tiff, xmp = _details(container)
    if tiff:
        tiff.data = thumbnails.refreshed(tiff.data, image)
    if xmp:
        xmp.data = thumbnails.stripped(xmp.data)
    file.write(bytes(container))
    return []


def _write_new(image: Image, file: IO[bytes], quality: int, kind: str) -> list[str]:
    """A picture that came from another format, or an animation."""
    if kind == "heic":
        _pillow_heif().register_heif_opener()
    buffer = io.BytesIO()
    left_out = pillow.write(image, buffer, quality, "HEIF" if kind == "heic" else "AVIF")
    container = Container.parse(buffer.getvalue())
    # Pillow lays the EXIF out anew, which breaks maker notes: put it back as it was.
    if not image.metadata.timing and (tiff := _details(container)[0]):
        tiff.data = bytes(4) + exif.refreshed(image, _orientation(container.items[container.primary]))
    file.write(buffer.getvalue() if image.metadata.timing else bytes(container))
    return left_out


def _replace_picture(container: Container, item: Item, pixels: np.ndarray, bits: int, quality: int) -> None:
    """Code `pixels` into an item, tile for tile."""
    tiles = _tiles(container, item)
    (width, height), columns = tiles[0].size(), item.data[3] + 1 if item.kind == b"grid" else 1
    top, left = (side.start for side in _crop(item))
    for index, tile in enumerate(tiles):
        y, x = index // columns * height - top, index % columns * width - left
        part = pixels[max(y, 0) : y + height, max(x, 0) : x + width]
        above, before = max(-y, 0), max(-x, 0)
        margins = (above, height - above - part.shape[0]), (before, width - before - part.shape[1]), (0, 0)
        coded = _encode(np.pad(part, margins, "edge"), tile, bits, quality)
        if coded.size() != tile.size():  # The encoder padded it, and says how to crop it again.
            if tile is not item:
                raise UncastError(f"HEIC tiles of {width}x{height} pixels cannot be encoded")
            _set_geometry(tile, coded, pixels.shape[1], pixels.shape[0], left, top)
        tile.data = coded.data
        new = {box[0]: (box, essential) for box, essential in coded.properties if box[0] in (b"hvcC", b"av1C", b"pixi")}
        kept = (entry for entry in tile.properties if entry[0][0] not in (b"a1op", b"lsel", b"a1lx"))
        tile.properties = [new.get(box[0], (box, essential)) for box, essential in kept]
    for target in (item, *tiles):  # The primaries and curve stay; the matrix (BT.601) and range are the encoders'.
        target.properties = [
            ((kind, body[:8] + b"\0\6\x80" if body[:4] == b"nclx" else body), essential)
            for (kind, body), essential in target.properties
        ]


def _set_geometry(item: Item, coded: Item, width: int, height: int, left: int, top: int) -> None:
    full_width, full_height = coded.size()
    offsets = 2 * left + width - full_width, 2, 2 * top + height - full_height, 2
    aperture = (b"clap", struct.pack(">4IiIiI", width, 1, height, 1, *offsets)), True
    turns = [entry for entry in item.properties if entry[0][0] in (b"irot", b"imir")]
    others = [entry for entry in item.properties if entry[0][0] not in (b"irot", b"imir", b"ispe", b"clap")]
    item.properties = [*others, ((b"ispe", coded.property(b"ispe")), False), aperture, *turns]


def _encode(pixels: np.ndarray, like: Item, bits: int, quality: int) -> Item:
    """One coded picture, with the codec and the chroma subsampling of `like`."""
    if like.kind == b"av01":
        layout = {0x1C: "400", 0x0C: "420", 0x08: "422"}.get(like.property(b"av1C")[2] & 0x1C, "444")
        samples = pixels[..., 0].copy() if layout == "400" else pixels
        options = {"bitspersample": bits, "pixelformat": f"yuv{layout}", "matrix": 6, "numthreads": cores()}
        data = imagecodecs.avif_encode(samples, min(quality, 99), speed=8, **options)
    else:
        buffer, chroma = io.BytesIO(), {2: 422, 3: 444}.get(like.property(b"hvcC")[16] & 3, 420)
        options = {
            "chroma": chroma,
            "matrix_coefficients": 6,
            "full_range_flag": 1,
            "enc_params": {"preset": "veryfast"},
        }
        mode = "RGB" if bits == 8 else f"RGB;{bits}"
        _pillow_heif().encode(mode, pixels.shape[1::-1], pixels.tobytes(), buffer, quality=quality, **options)
        data = buffer.getvalue()
    made = Container.parse(bytes(data))
    return _tiles(made, made.items[made.primary])[0]

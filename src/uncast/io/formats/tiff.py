"""TIFF. tifffile codes the pixels; the tags that describe the photo are copied page by page."""

import io
import struct
from dataclasses import dataclass, field, replace
from typing import IO, Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from uncast.core.bands import cores, for_bands
from uncast.core.image import Image, Metadata, join_channels, split_channels
from uncast.errors import UncastError
from uncast.io.containers import directories
from uncast.io.containers.directories import SUB_IFDS, Directory, Tag
from uncast.io.containers.window import Window
from uncast.io.conversion import at_depth, palette_for
from uncast.io.limits import check_size
from uncast.io.metadata import exif, photoshop, profiles, thumbnails

XMP, IPTC, RESOURCES, ICC, LAYERS = 700, 33723, 34377, 34675, 37724
_LAYOUT = {*range(256, 267), 273, *range(277, 282), 284, 288, 289, 292, 293, 317, *range(320, 326), 338, 339, 340, 341}
_LAYOUT |= {347, *range(512, 522), *range(529, 533), 32995, 32996, 32997, 32998, LAYERS, SUB_IFDS}
"""Tags that say how the old pixels were stored."""
_KEPT_COMPRESSIONS = {
    COMPRESSION[name] for name in ("NONE", "LZW", "ADOBE_DEFLATE", "PACKBITS", "ZSTD", "LZMA", "JPEG")
}
_REFUSED = {5: "CMYK", 8: "Lab", 9: "Lab", 10: "Lab", 6: "YCbCr without JPEG compression", 32845: "LogLuv"}


@dataclass(frozen=True)
class Native:
    directory: Directory
    options: dict[str, Any] = field(default_factory=dict)
    """Arguments for tifffile that store the page as it was stored."""
    bits: int = 0
    extras: tuple[int, ...] = ()
    """The kind of each sample beyond the colour: 0 for data, 1 for premultiplied alpha, 2 for alpha."""
    data: np.ndarray | None = None
    """Extra samples that are not the alpha."""
    palette: tuple[np.ndarray, np.ndarray] | None = None
    """The indices and their colours."""


def read(file: IO[bytes]) -> Image:
    data = Window(file)
    with tifffile.TiffFile(file, offset=0) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        if not pages or directories.parse(data, pages[-1].offset).following >= len(data):
            raise UncastError("the TIFF data is cut off")
        check_size(sum(page.imagewidth * page.imagelength * page.imagedepth for page in pages), 1)
        first, *others = (_page(page, data) for page in pages)
    return replace(first, frames=tuple(others))


def _page(page: Any, data: Window) -> Image:
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    if page.photometric > PHOTOMETRIC.PALETTE and not (page.photometric == PHOTOMETRIC.YCBCR and is_jpeg):
        raise UncastError(
            f"{_REFUSED.get(page.photometric, 'this kind of TIFF')} is not supported; convert it to RGB first"
        )
    values = [tag.valueoffset + tag.valuebytecount for tag in page.tags]
    if max([*values, *map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))]) > len(data):
        raise UncastError("the TIFF data is cut off")
    if page.imagedepth > 1 or page.sampleformat not in (1, 3) or not isinstance(page.bitspersample, int):
        raise UncastError("volumes, signed samples and samples of unequal depth are not supported")
    samples = page.asarray(squeeze=False, maxworkers=cores())[:, 0]
    samples = samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, -1)
    samples = samples.view(np.uint8) if samples.dtype == bool else samples
    is_float, count = samples.dtype.kind == "f", 1 if page.photometric in (0, 1, 3) else 3
    white = 1.0 if is_float else 2**page.bitspersample - 1
    extras = (*map(int, page.extrasamples), *[2 if samples.shape[2] == count + 1 else 0] * samples.shape[2])
    extras = extras[: samples.shape[2] - count]
    colour, rest, palette = samples[..., :count], samples[..., count:], None
    alpha, rest = (rest[..., 0].copy(), rest[..., 1:]) if extras and extras[0] else (None, rest)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = (white - colour).astype(samples.dtype)
    elif page.photometric == PHOTOMETRIC.PALETTE:
        table = page.colormap.T
        if page.bitspersample <= 8:  # Its 16-bit entries nearly always hold 8-bit colours.
            table = (table >> 8 if table.max() > 255 else table).astype(np.uint8)
        palette, colour, white = (colour[..., 0], table), table[colour[..., 0]], np.iinfo(table.dtype).max
    if extras[:1] == (1,) and alpha is not None:
        colour = _scaled(colour, alpha, white, -1)
    directory = directories.parse(data, page.offset)
    icc = directory.value(ICC)
    fields = exif.colour(icc, directory) or ({"encoding": "linear"} if is_float else {})
    if is_float and fields.get("encoding") == "linear" and (peak := _peak(colour)) > 1:
        white = 2.0 ** np.ceil(np.log2(peak) + 4)  # An HDR merge has no white: leave room so that nothing clips.
    compression = page.compression if page.compression in _KEPT_COMPRESSIONS else COMPRESSION.ADOBE_DEFLATE
    options = {"compression": compression, "predictor": page.predictor > 1 and compression != COMPRESSION.JPEG}
    options |= (
        {"tile": (page.tilelength, page.tilewidth)}
        if page.is_tiled and not (page.tilelength | page.tilewidth) % 16
        else {}
    )
    options |= {"planarconfig": "separate"} if page.planarconfig == 2 and samples.shape[2] > 1 and not is_jpeg else {}
    lost = {LAYERS: "Photoshop's layers", SUB_IFDS: "reduced copies"}
    metadata = Metadata(
        "tiff",
        exif.orientation(directory),
        directories.as_exif(exif.descriptive(directory)),
        icc,
        directory.value(XMP),
        directory.value(IPTC) or photoshop.iptc_in(directory.value(RESOURCES)),
        Native(directory, options, page.bitspersample, extras, rest.copy() if rest.size else None, palette),
        ("extra channels",) if rest.size else (),
        tuple(name for code, name in lost.items() if code in directory.tags),
        is_separate=not page.is_reduced,
    )
    return Image(split_channels(colour)[0], white=white, alpha=alpha, metadata=metadata, **fields)


def _peak(samples: np.ndarray) -> float:
    peak = samples.max()
    return float(peak if np.isfinite(peak) else samples.max(initial=0, where=np.isfinite(samples)))


def _scaled(colour: np.ndarray, alpha: np.ndarray, white: float, power: int) -> np.ndarray:
    """Multiplied by alpha, or divided by it."""
    out = np.empty(colour.shape, colour.dtype)

    def scale(rows: slice) -> None:
        share = alpha[rows, :, None] / np.float32(1 if alpha.dtype.kind == "f" else white)
        values = colour[rows] * np.power(share, power, out=np.zeros_like(share), where=share > 0)
        out[rows] = values if colour.dtype.kind == "f" else np.rint(values).clip(0, white)

    for_bands(scale, *colour.shape[:2])
    return out


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    pages = [image, *image.frames]
    natives = [page.metadata.native if isinstance(page.metadata.native, Native) else None for page in pages]
    described = [_describe(page, native) for page, native in zip(pages, natives, strict=True)]
    order, note = described[0].order, described[0].pinned
    big = sum(page.pixels.nbytes for page in pages) > 2**31 or any(t.kind > 13 for t in described[0].tags.values())
    with tifffile.TiffWriter(file, bigtiff=big, byteorder=order) as writer:
        for page, native in zip(pages, natives, strict=True):
            samples, options = _samples(page, native, quality)
            if note and page is image:  # Holds the maker note's old place free.
                options["extratags"] = [
                    (65000, "B", note.offset + len(note.value), bytes(note.offset + len(note.value)))
                ]
            writer.write(samples, metadata=None, software=False, maxworkers=cores(), **options)
    _redescribe(file, described, big)
    return ["the animation's timing"] * bool(image.metadata.timing)


def _samples(image: Image, native: Native | None, quality: int | None) -> tuple[np.ndarray, dict[str, Any]]:
    """What to hand to tifffile for one page."""
    options = dict(native.options) if native else {}
    if not native and image.pixels.dtype.kind != "f":
        image = at_depth(image, 8 if image.levels.white < 256 else 16)
    elif not native and (image.levels.black, image.levels.white) != (0, 1):
        image = replace(
            image, pixels=(image.pixels - image.black) / (image.levels.white - image.black), black=0, white=1
        )
    extras = native.extras if native else () if image.alpha is None else (2,)
    if native and native.palette and not extras:
        indices, old = native.palette
        if (palette := palette_for(indices, image.pixels, old)) is not None:
            table = np.zeros((3, np.iinfo(indices.dtype).max + 1), np.uint16)
            table[:, : len(palette)] = palette.T.astype(np.uint16) * (257 if palette.dtype == np.uint8 else 1)
            return indices, options | {"photometric": "palette", "colormap": table}
    if extras[:1] == (1,) and image.alpha is not None:
        colour = _scaled(image.pixels[..., : 1 if image.is_grey else 3], image.alpha, image.levels.white, 1)
        image = replace(image, pixels=split_channels(colour)[0])
    samples = join_channels(image)
    if native and native.data is not None:
        samples = np.dstack([samples, native.data])
    if native and native.bits == 1 and not native.palette:
        samples = samples.astype(bool)
    elif native and not native.palette and native.bits != samples.itemsize * 8:
        options = {"bitspersample": native.bits}  # tifffile packs odd depths only without compression.
    if options.get("compression") == COMPRESSION.JPEG:
        lossy = {"compressionargs": {"level": quality or 95}, "subsampling": (1, 1)}
        options |= {"compression": COMPRESSION.ADOBE_DEFLATE} if extras else lossy
    if options.get("compression") == COMPRESSION.ADOBE_DEFLATE:
        options["compressionargs"] = {"level": 3}
    if "planarconfig" in options:
        samples = np.moveaxis(samples, -1, 0)
    elif samples.ndim == 3:
        options["planarconfig"] = "contig"
    return samples, options | {"photometric": "minisblack" if image.is_grey else "rgb", "extrasamples": extras or None}


def _describe(image: Image, native: Native | None) -> Directory:
    """The tags to add to those that tifffile writes."""
    metadata = image.metadata
    source = native.directory if native else exif.descriptive(directories.parse(exif.refreshed(image)))
    order = source.order if source.tags or source.children else "<"
    tags = {code: tag for code, tag in source.tags.items() if code not in _LAYOUT}
    blocks = {
        XMP: (1, thumbnails.stripped(metadata.xmp)),
        RESOURCES: (1, thumbnails.refreshed(source.value(RESOURCES), image)),
    }
    if not native:
        blocks |= {ICC: (directories.UNDEFINED, profiles.icc_for(image)), IPTC: (directories.UNDEFINED, metadata.iptc)}
    tags |= {code: Tag(kind, value) for code, (kind, value) in blocks.items() if value}
    return Directory(order, tags, source.children)


def _redescribe(file: IO[bytes], described: list[Directory], big: bool) -> None:
    """Append a fuller directory for each page and link those in, since tifffile cannot write EXIF's."""
    data, written = Window(file), list[Directory]()
    for _ in described:
        written.append(directories.parse(data, written[-1].following if written else None))
    link, note = 8 if big else 4, described[0].pinned
    for layout, directory in zip(written, described, strict=True):
        tags = {code: tag for code, tag in layout.tags.items() if code in _LAYOUT or code in (282, 283, 296)}
        same_order = directory.order == layout.order
        whole = Directory(
            layout.order, tags | (directory.tags if same_order else {}), directory.children if same_order else {}
        )
        at = file.seek(0, io.SEEK_END)
        at += file.write(bytes(at % 2))
        block, next_link = directories.serialise(whole, at, big, note)
        file.write(block)
        file.seek(link)
        file.write(struct.pack(layout.order + ("Q" if big else "I"), at))
        link = next_link
    if note:
        file.seek(note.offset)
        file.write(note.value)

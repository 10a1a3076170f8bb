"""Read the pages of a TIFF."""

import math
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG, SAMPLEFORMAT

from uncast.core.bands import cores
from uncast.core.image import Image
from uncast.errors import UncastError
from uncast.io.containers import directories, segments
from uncast.io.containers.window import Window
from uncast.io.conversion import times_alpha
from uncast.io.formats.jpeg import decoding
from uncast.io.formats.tiff import details
from uncast.io.formats.tiff.page import ALPHA, DATA, PREMULTIPLIED, Native
from uncast.io.limits import DEFLATE_RATIO, MOST_PIXELS, check_claim, check_size
from uncast.io.metadata import exif

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_KEPT = {COMPRESSION[name] for name in ("NONE", "LZW", "ADOBE_DEFLATE", "PACKBITS", "ZSTD", "LZMA", "JPEG")}
_BEST_RATIOS = {
    COMPRESSION.NONE: 1,
    COMPRESSION.PACKBITS: 64,
    COMPRESSION.ADOBE_DEFLATE: DEFLATE_RATIO,
    COMPRESSION.DEFLATE: DEFLATE_RATIO,
    COMPRESSION.LZW: 4096,
}
_GREYS = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK)
_REFUSED = {
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "YCbCr without JPEG compression",
    PHOTOMETRIC.LOGLUV: "LogLuv",
    **dict.fromkeys((PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB), "Lab"),
}


def read(file: IO[bytes]) -> Image:
    data = Window(file)
    with tifffile.TiffFile(file, offset=0) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        if not pages or directories.parse(data, pages[-1].offset).following >= len(data):
            raise UncastError("the TIFF data is cut off")
        check_size(sum(page.imagewidth * page.imagelength * page.imagedepth for page in pages), 1)
        if sum(page.size for page in pages) > 4 * MOST_PIXELS:
            raise UncastError(f"its {pages[0].samplesperpixel} samples a pixel are above the limit for its size")
        for page in pages:
            _check_kind(page)
            _check_whole(page, len(data))
            _check_jpeg(page, data)
        first, *others = (_page(page, directories.parse(data, page.offset)) for page in pages)
    return replace(first, frames=tuple(others))


def _check_kind(page: Any) -> None:
    is_jpeg = page.photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEG
    if page.photometric not in (*_GREYS, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE) and not is_jpeg:
        name = _REFUSED.get(page.photometric, "this kind of TIFF")
        raise UncastError(f"{name} is not supported; convert it to RGB first")
    is_plain = page.sampleformat in (SAMPLEFORMAT.UINT, SAMPLEFORMAT.IEEEFP) and isinstance(page.bitspersample, int)
    if page.imagedepth > 1 or not is_plain:
        raise UncastError("volumes, signed samples and samples of unequal depth are not supported")


def _check_whole(page: Any, size: int) -> None:
    """tifffile fills in missing strips and tiles."""
    ends = [tag.valueoffset + tag.valuebytecount for tag in page.tags]
    ends += [start + length for start, length in zip(page.dataoffsets, page.databytecounts, strict=False)]
    if max(ends) > size or len(page.dataoffsets) < math.prod(page.chunked):
        raise UncastError("the TIFF data is cut off")
    is_sparse = page.is_tiled and not all(page.databytecounts)
    if page.compression in _BEST_RATIOS and not is_sparse:
        least = page.size * page.bitspersample // 8 // _BEST_RATIOS[page.compression]
        check_claim(page.imagewidth, page.imagelength, least, sum(page.databytecounts))


def _check_jpeg(page: Any, data: Window) -> None:
    """Each strip or tile is a JPEG of its own, but for the tables that they may share."""
    if page.compression != COMPRESSION.JPEG or page.bitspersample != 8 or page.jpegheader:
        return
    head = (page.jpegtables or b"").removesuffix(segments.END)
    for start, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        if part := data[start : start + length]:
            coded = head + part[2:] if head else part
            stream = segments.walk(coded)
            decoding.whole(coded, stream, segments.frame(stream.segments))


def _page(page: Any, directory: directories.Directory) -> Image:
    samples = _samples(page)
    is_float = samples.dtype.kind == "f"
    white = 1 if is_float else 2**page.bitspersample - 1
    count = 1 if page.photometric in (*_GREYS, PHOTOMETRIC.PALETTE) else 3
    colour, rest, alpha, palette = samples[..., :count], samples[..., count:], None, None
    first_extra = _first_extra(page, rest.shape[2])
    if first_extra != DATA:
        alpha, rest = rest[..., 0].copy(), rest[..., 1:]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = (white - colour).astype(samples.dtype)
    elif page.photometric == PHOTOMETRIC.PALETTE:
        indices, table = palette = colour[..., 0], _colours(page)
        colour, white = table[indices], np.iinfo(table.dtype).max
    if alpha is not None and first_extra == PREMULTIPLIED:
        colour = times_alpha(colour, alpha, white, -1)
    stored = replace(details.read(directory, has_data=rest.size > 0), is_separate=not page.is_reduced)
    data = rest.copy() if rest.size else None
    layout = _options(page), page.bitspersample, first_extra == PREMULTIPLIED
    native = Native(stored, directory, *layout, data, palette, page.parent.is_bigtiff)
    fields = exif.colour(stored.icc, directory) or ({"encoding": "linear"} if is_float else {})
    stated_white = None if is_float else white  # Linear floats that state none may go above 1.
    pixels = colour if colour.shape[2] == 3 else colour[..., 0]
    return Image(pixels, white=stated_white, alpha=alpha, metadata=replace(stored, native=native), **fields)


def _first_extra(page: Any, count: int) -> int:
    """The kind of the first of `count` samples beyond the colour. A lone one of no stated kind is alpha."""
    if count and page.extrasamples:
        return page.extrasamples[0]
    return ALPHA if count == 1 else DATA


def _samples(page: Any) -> np.ndarray:
    """(H, W, samples), however they are stored."""
    planes = page.asarray(squeeze=False, maxworkers=cores())[:, 0]
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    return samples.view(np.uint8) if samples.dtype == bool else samples


def _colours(page: Any) -> np.ndarray:
    """The palette. Its 16-bit entries nearly always hold 8-bit colours."""
    table = page.colormap.T
    if page.bitspersample > 8:
        return table
    return (table >> 8 if table.max() > 255 else table).astype(np.uint8)


def _options(page: Any) -> dict[str, Any]:
    compression = page.compression if page.compression in _KEPT else COMPRESSION.ADOBE_DEFLATE
    options = {"compression": compression, "predictor": page.predictor > 1 and compression != COMPRESSION.JPEG}
    if page.is_tiled and page.tilelength % 16 == page.tilewidth % 16 == 0:
        options["tile"] = page.tilelength, page.tilewidth
    if page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel > 1 and page.compression not in _JPEG:
        options["planarconfig"] = "separate"
    return options

"""Decode the kinds of DNG that LibRaw lacks or misreads, and hand it the same file as plain 16-bit samples."""

import io
import struct

import numpy as np
import tifffile

from uncast.core.bands import cores
from uncast.io.containers import directories
from uncast.io.containers.directories import LONG, SHORT, Directory, Tag
from uncast.io.formats.raw.dng import Code, Dng, reals
from uncast.io.formats.raw.opcodes import FULL

_COMPRESSIONS = (tifffile.COMPRESSION.JPEGXL_DNG, tifffile.COMPRESSION.JPEG_LOSSY)
"""For lossy JPEG, LibRaw applies some opcodes itself, and before the black level instead of after it."""
_HEADROOM = 2
"""Stops above the picture's white that are kept of floats."""
_OLD_LAYOUT = {
    Code.PREDICTOR,
    Code.SAMPLE_FORMAT,
    Code.TILE_WIDTH,
    Code.TILE_LENGTH,
    Code.TILE_OFFSETS,
    Code.TILE_BYTE_COUNTS,
    Code.ROW_INTERLEAVE_FACTOR,
    Code.COLUMN_INTERLEAVE_FACTOR,
}


def for_libraw(data: bytes, dng: Dng) -> tuple[bytes, float]:
    """The file, and the stops by which its samples were darkened to fit.

    The decoded samples and a new directory for them are appended, so every other offset still holds.
    """
    old, order = dng.sensor, dng.first.order
    is_float = old.number(Code.SAMPLE_FORMAT) == tifffile.SAMPLEFORMAT.IEEEFP
    if old.number(Code.COMPRESSION) not in _COMPRESSIONS and not is_float:
        return data, 0
    samples, stops = _samples(data, dng), 0.0
    if is_float:
        samples, stops = _as_integers(samples, dng)
    samples = samples.astype(f"{order}u2", copy=False)
    height, _, planes = samples.shape
    start = len(data) + len(data) % 2

    def tag(kind: int, *values: int) -> Tag:
        return Tag(kind, np.array(values, order + ("u2" if kind == SHORT else "u4")).tobytes())

    tags = {code: value for code, value in old.tags.items() if code not in _OLD_LAYOUT}
    if is_float:
        tags |= {Code.BLACK_LEVEL: tag(LONG, *[0] * planes), Code.WHITE_LEVEL: tag(LONG, *[FULL] * planes)}
        tags.pop(Code.BLACK_LEVEL_REPEAT, None)
    else:
        tags.setdefault(Code.WHITE_LEVEL, tag(LONG, *[2 ** old.number(Code.BITS_PER_SAMPLE) - 1] * planes))
    tags[Code.BITS_PER_SAMPLE] = tag(SHORT, *[16] * planes)
    tags[Code.COMPRESSION] = tag(SHORT, tifffile.COMPRESSION.NONE)
    tags[Code.PLANAR_CONFIGURATION] = tag(SHORT, tifffile.PLANARCONFIG.CONTIG)
    tags[Code.STRIP_OFFSETS] = tag(LONG, start)
    tags[Code.STRIP_BYTE_COUNTS] = tag(LONG, samples.nbytes)
    tags[Code.ROWS_PER_STRIP] = tag(LONG, height)
    end = start + samples.nbytes
    directory, _ = directories.serialise(Directory(order, tags, old.children), end)
    front = bytearray(data.ljust(start, b"\0"))
    link = dng.first.tags[Code.SUB_IFDS].offset + 4 * (dng.index - 1) if dng.index else 4
    struct.pack_into(f"{order}I", front, link, end)
    return b"".join([front, samples.tobytes(), directory]), stops


def _as_integers(samples: np.ndarray, dng: Dng) -> tuple[np.ndarray, float]:
    """Floats can go far above their white level, as in an HDR merge. Room is made for all that could be shown."""
    blacks, whites = reals(dng.sensor, Code.BLACK_LEVEL), reals(dng.sensor, Code.WHITE_LEVEL)
    black, white = 0.0 if blacks is None else float(blacks.mean()), 1.0 if whites is None else float(whites.mean())
    values = np.fmax(samples, black, dtype=np.float32) - black
    peak = max(1.0, min(float(values.max()) / (white - black), 2 ** (_HEADROOM - dng.exposure)))
    values *= FULL / (peak * (white - black))
    return np.rint(values.clip(0, FULL, out=values), out=values), float(np.log2(peak))


def _samples(data: bytes, dng: Dng) -> np.ndarray:
    """(height, width, planes)."""
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages.first.pages[dng.index - 1] if dng.index else tiff.pages.first
        samples = page.asarray(squeeze=False, maxworkers=cores())[:, 0]
    samples = samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, -1)
    # A mosaic compresses better with each colour gathered in a block of its own.
    for axis, code in enumerate((Code.ROW_INTERLEAVE_FACTOR, Code.COLUMN_INTERLEAVE_FACTOR)):
        if (factor := dng.sensor.number(code, 1)) > 1:
            stored_order = np.argsort(np.arange(samples.shape[axis]) % factor, kind="stable")
            samples = samples.take(stored_order.argsort(), axis)
    return samples

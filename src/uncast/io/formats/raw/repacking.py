"""Decode the DNG compressions that LibRaw lacks or misreads, and hand it the same file uncompressed."""

import io
import struct

import numpy as np
import tifffile

from uncast.core.bands import cores
from uncast.io.containers import directories
from uncast.io.containers.directories import LONG, SHORT, Directory, Tag
from uncast.io.formats.raw.dng import Code, Dng

_COMPRESSIONS = (tifffile.COMPRESSION.JPEGXL_DNG, tifffile.COMPRESSION.JPEG_LOSSY)
"""For lossy JPEG, LibRaw applies some opcodes itself, and before the black level instead of after it."""
_OLD_LAYOUT = {
    Code.PREDICTOR,
    Code.TILE_WIDTH,
    Code.TILE_LENGTH,
    Code.TILE_OFFSETS,
    Code.TILE_BYTE_COUNTS,
    Code.ROW_INTERLEAVE_FACTOR,
    Code.COLUMN_INTERLEAVE_FACTOR,
}


def for_libraw(data: bytes, dng: Dng) -> bytes:
    """The decoded samples and a new directory for them are appended, so every other offset still holds."""
    old, order = dng.sensor, dng.first.order
    if old.number(Code.COMPRESSION) not in _COMPRESSIONS:
        return data
    samples = _samples(data, dng)
    is_float = samples.dtype.kind == "f"
    samples = samples.astype(order + ("f4" if is_float else "u2"))
    height, _, planes = samples.shape
    start = len(data) + len(data) % 2

    def tag(kind: int, *values: int) -> Tag:
        return Tag(kind, np.array(values, order + ("u2" if kind == SHORT else "u4")).tobytes())

    tags = {code: value for code, value in old.tags.items() if code not in _OLD_LAYOUT}
    if not is_float:
        tags.setdefault(Code.WHITE_LEVEL, tag(LONG, *[2 ** old.number(Code.BITS_PER_SAMPLE) - 1] * planes))
    tags[Code.BITS_PER_SAMPLE] = tag(SHORT, *[8 * samples.itemsize] * planes)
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
    return b"".join([front, samples.tobytes(), directory])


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

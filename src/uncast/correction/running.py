"""Run a program over an image of any dtype and layout: in NumPy at first, and in the kernel once that pays."""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from uncast.colour.curves import LINEAR
from uncast.core.bands import BAND_PIXELS, cores, for_bands
from uncast.core.levels import Levels
from uncast.correction import program as plain
from uncast.correction.program import Program, Scales
from uncast.correction.transform import Transform

KERNEL_PAYS_FROM = 6_000_000
"""Pixels that NumPy gets through in the time that Numba takes to load. The kernel alone takes a fifth of it."""
FRAME_PIXELS = 300_000
"""An image of this size or more is seldom the last, so a second 1080p frame already loads the kernel."""
_NUMPY_BAND, _LARGEST_BAND = 64_000, 700_000
"""With much smaller bands in NumPy, threads wait so often for the GIL that two are slower than one."""
_KERNEL_TYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32, np.float64)))
_FRACTIONS = Levels(0, 1, LINEAR)

_work_expected = 0


def run(
    program: Program,
    gains: np.ndarray | None,
    pixels: np.ndarray,
    source: Levels,
    target: Levels,
    dtype: np.dtype,
    blank: np.ndarray | None = None,
) -> np.ndarray:
    """New pixels. The program gets `source`'s fractions, decoded by its curve, and gives `target`'s fractions.

    A transposed array gives a transposed one, as in NumPy's own functions. Any other gives a contiguous one.
    `blank` is a contiguous array to put them in.
    """
    height, width = pixels.shape[:2]
    if min(height, width) > 1 and abs(pixels.strides[0]) < abs(pixels.strides[1]):
        turned_gains = None if gains is None else gains.swapaxes(0, 1)
        return run(program, turned_gains, pixels.swapaxes(0, 1), source, target, dtype).swapaxes(0, 1)
    out = np.empty(pixels.shape, dtype) if blank is None else blank
    gain_rows = plain.gain_rows(gains, height, width)
    engine = _engine(height * width)
    band_pixels = _NUMPY_BAND if engine is plain.run else BAND_PIXELS

    if pixels.dtype in _KERNEL_TYPES and pixels.flags.aligned and source.curve == LINEAR:
        if engine is not plain.run:  # Few bands, as each call waits for the GIL, but enough to even out the threads.
            band_pixels = max(BAND_PIXELS, min(height * width // (6 * cores()), _LARGEST_BAND))
        scales = _scales(source, pixels.dtype, target, dtype)

        def work(rows: slice) -> None:
            engine(program, scales, gain_rows, pixels[rows], out[rows], rows.start)
    else:
        floats = np.dtype(np.float32)
        scales = _scales(replace(_FRACTIONS, top=source.top), floats, _FRACTIONS, floats)

        def work(rows: slice) -> None:
            fractions = np.empty(out[rows].shape, floats)
            engine(program, scales, gain_rows, source.decode(pixels[rows]), fractions, rows.start)
            out[rows] = target.stored(fractions, dtype)

    for_bands(work, height, width, band_pixels)
    return out


def load_kernel(dtype: type) -> None:
    """Get the kernel ready for pixels of one type, as a spare thread can do while a large file is decoded."""
    from uncast.correction import kernel

    pixels: np.ndarray = np.zeros((1, kernel.RUN, 3), dtype)
    scales = _scales(_FRACTIONS, pixels.dtype, _FRACTIONS, pixels.dtype)
    kernel.run(plain.program_of(Transform()), scales, plain.gain_rows(None, 1, 1), pixels, pixels.copy(), 0)


def expect(pixels: int) -> None:
    """Say that so many pixels are to come. If the kernel will pay, it is then used from the first."""
    global _work_expected
    _work_expected += pixels


def _engine(pixels: int) -> Callable[..., None]:
    """The way to run. Both ways give the same bits, so a process may switch."""
    global _work_expected
    work = _work_expected + pixels
    _work_expected += pixels if pixels < FRAME_PIXELS else 8 * pixels
    if work < (KERNEL_PAYS_FROM / 5 if "numba" in sys.modules else KERNEL_PAYS_FROM):
        return plain.run
    from uncast.correction import kernel

    return kernel.run


def _scales(source: Levels, source_type: np.dtype, target: Levels, target_type: np.dtype) -> Scales:
    to_fraction = 1 / (source.white - source.black)
    is_whole = source_type.kind == "u" and (source.black, source.white) == (0, np.iinfo(source_type).max)
    return Scales(
        np.float32(to_fraction),
        np.float32(source.black * to_fraction),
        np.float32(source.top),
        not is_whole,
        np.float32(target.white - target.black),
        np.float32(target.black + (0 if target_type.kind == "f" else 0.5)),
    )

"""`program.run`, compiled. It applies gains, a matrix and tables, and knows nothing of white balance.

Pixels go through in short runs, with a loop for each step: such loops vectorise where one long one does not.
"""

import inspect

import numpy as np
from numba import uintp
from numba.extending import register_jitable

from uncast.core.compiling import compiler
from uncast.correction import arithmetic, program, tables
from uncast.correction.arithmetic import ONE, ZERO, between, clamped, highlight_kept, mixed, place
from uncast.correction.program import CURVE_REACH, EASED, KEEPING_HIGHLIGHTS, NO_GAINS, GainRows, Program, Scales

RUN = 192
"""Pixels at a time: few enough to leave most of the first-level cache to the table."""
_SCRATCH = np.dtype([("rgb", "f4", (3, RUN)), ("shares", "f4", (3, RUN)), ("index", "u4", RUN)])
_CORNERS = np.dtype([("dark", "u8"), ("light", "u8")])
"""A row of `Lattice.corners`, as one item."""

# These flags change no result for finite values. Without them, each minimum and maximum has to look out for NaN.
_FINITE = {"nnan", "ninf", "nsz"}
_SOURCES = arithmetic.__file__, program.__file__, tables.__file__
_step = compiler(*_SOURCES, fastmath=_FINITE, cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
for _, _function in inspect.getmembers(arithmetic, inspect.isfunction):
    register_jitable(fastmath=_FINITE, error_model="numpy", forceinline=True)(_function)


def run(program: Program, scales: Scales, gains: GainRows, pixels: np.ndarray, out: np.ndarray, top: int) -> None:
    """`pixels` may have any strides that are whole items. `out` is contiguous."""
    steps = tuple(stride // pixels.itemsize for stride in pixels.strides)
    lowest = pixels[tuple(slice(None, None, -1 if step < 0 else 1) for step in steps)]
    reaches = [step * (length - 1) for step, length in zip(steps, pixels.shape, strict=True)]
    memory = np.lib.stride_tricks.as_strided(lowest, [sum(map(abs, reaches)) + 1], [pixels.itemsize], writeable=False)
    first = -sum(reach for reach in reaches if reach < 0)
    scratch, fetched = _aligned(1, _SCRATCH), _aligned(RUN, _CORNERS)
    table = program.lattice.corners.reshape(-1).view(_CORNERS)
    _run(program, scales, gains, memory, first, steps, out, top, scratch, table, fetched, fetched.view(np.int32))


def _aligned(count: int, dtype: np.dtype) -> np.ndarray:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = count * dtype.itemsize
    buffer = np.empty(size + 64, np.uint8)
    return buffer[-buffer.ctypes.data % 64 :][:size].view(dtype)


@compiler(*_SOURCES)
def _run(program, scales, gains, memory, first, steps, out, top, scratch, table, fetched, corners):  # type: ignore[no-untyped-def]
    height, width = out.shape[:2]
    work = scratch[0]
    for row in range(height):
        for left in range(0, width, RUN):
            count = min(RUN, width - left)
            _load(work, count, memory, first + row * steps[0] + left * steps[1], steps, scales.to_fraction)
            if scales.is_clipped:
                _clip(work, count, scales)
            if program.scaling != NO_GAINS:
                _interpolate_gains(work, count, gains, top + row, left)
                _scale(work, count, program.scaling, program.ceiling)
            if program.matrix.size:
                _mix(work, count, program.matrix)
            if program.curves.size:
                _follow_curves(work, count, program.curves)
            if table.size:
                _locate(work, count, program.lattice.reach, program.lattice.side)
                for i in range(count):
                    fetched[i] = table[work.index[i]]
                _blend(work, count, corners, program.lattice.zero, program.lattice.scale)
            _store(work, count, out, row, left, scales, program.ceiling)


@compiler(*_SOURCES, fastmath=False, cache=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _read(work, count, memory, start, step, channel_step, order, scale):
    for i in range(count):
        at = start + step * i
        first, second, third = memory[uintp(at)], memory[uintp(at + channel_step)], memory[uintp(at + 2 * channel_step)]
        work.rgb[uintp(order), i] = np.float32(first) * scale
        work.rgb[1, i] = np.float32(second) * scale
        work.rgb[uintp(2 - order), i] = np.float32(third) * scale


@compiler(*_SOURCES, fastmath=False, cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _load(work, count, memory, start, steps, scale):
    """A loop vectorises only where its steps are constants, so each usual layout has its own."""
    _, step, channel_step = steps
    if step == 3 and channel_step == 1:
        _read(work, count, memory, start, 3, 1, 0, scale)
    elif step == 3 and channel_step == -1:
        _read(work, count, memory, start - 2, 3, 1, 2, scale)
    elif step == -3 and channel_step == 1:
        _read(work, count, memory, start, -3, 1, 0, scale)
    else:
        _read(work, count, memory, start, step, channel_step, 0, scale)


@compiler(*_SOURCES, fastmath=False, cache=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _clip(work, count, scales):
    for channel in range(3):
        for i in range(count):
            value = work.rgb[channel, i] - scales.black
            work.rgb[channel, i] = min(value, scales.top) if value > ZERO else ZERO  # NaN fails the comparison.


@_step
def _interpolate_gains(work, count, gains, row, left):
    above, below, share = uintp(gains.pairs[row, 0]), uintp(gains.pairs[row, 1]), gains.shares[row]
    for channel in range(3):
        for i in range(count):
            x = uintp(left + i)
            work.shares[channel, i] = between(gains.rows[above, channel, x], gains.rows[below, channel, x], share)


@_step
def _scale(work, count, scaling, ceiling):
    rgb, gains = work.rgb, work.shares
    if scaling == KEEPING_HIGHLIGHTS:
        for i in range(count):
            red, green, blue = rgb[0, i], rgb[1, i], rgb[2, i]
            new_red, new_green, new_blue = red * gains[0, i], green * gains[1, i], blue * gains[2, i]
            rgb[0, i] = min(highlight_kept(red, new_red, green, new_green), ceiling)
            rgb[1, i] = min(highlight_kept(green, new_green, blue, new_blue), ceiling)
            rgb[2, i] = min(highlight_kept(blue, new_blue, green, new_green), ceiling)
        return
    for channel in range(3):
        if scaling == EASED:
            for i in range(count):
                rgb[channel, i] = arithmetic.eased(rgb[channel, i], gains[channel, i])
        else:
            for i in range(count):
                rgb[channel, i] = min(rgb[channel, i] * gains[channel, i], ceiling)


@_step
def _mix(work, count, matrix):
    rgb = work.rgb
    rows = (
        (matrix[0, 0], matrix[0, 1], matrix[0, 2]),
        (matrix[1, 0], matrix[1, 1], matrix[1, 2]),
        (matrix[2, 0], matrix[2, 1], matrix[2, 2]),
    )
    for i in range(count):
        red, green, blue = rgb[0, i], rgb[1, i], rgb[2, i]
        rgb[0, i] = clamped(mixed(rows[0], red, green, blue), ONE)
        rgb[1, i] = clamped(mixed(rows[1], red, green, blue), ONE)
        rgb[2, i] = clamped(mixed(rows[2], red, green, blue), ONE)


@_step
def _locate(work, count, reach, side):
    rgb, shares = work.rgb, work.shares
    for i in range(count):
        red, green, blue = place(rgb[0, i], reach), place(rgb[1, i], reach), place(rgb[2, i], reach)
        shares[0, i], shares[1, i], shares[2, i] = red[1], green[1], blue[1]
        work.index[i] = arithmetic.tetrahedron((red[0], green[0], blue[0]), (red[1], green[1], blue[1]), side)


@_step
def _blend(work, count, corners, zero, scale):
    rgb, shares = work.rgb, work.shares
    for i in range(count):
        four = corners[4 * i], corners[4 * i + 1], corners[4 * i + 2], corners[4 * i + 3]
        weights = arithmetic.corner_weights(shares[0, i], shares[1, i], shares[2, i])
        rgb[0, i] += (arithmetic.blended(four, weights, 0) - zero[0]) * scale[0]
        rgb[1, i] += (arithmetic.blended(four, weights, 1) - zero[1]) * scale[1]
        rgb[2, i] += (arithmetic.blended(four, weights, 2) - zero[2]) * scale[2]


@_step
def _follow_curves(work, count, curves):
    rgb, shares, index = work.rgb, work.shares, work.index
    for channel in range(3):
        for i in range(count):
            cell, shares[0, i] = place(np.sqrt(min(rgb[channel, i], ONE)), CURVE_REACH)
            index[i] = np.int32(cell)
        for i in range(count):
            rgb[channel, i] = between(curves[channel, index[i], 0], curves[channel, index[i], 1], shares[0, i])


@_step
def _store(work, count, out, row, left, scales, ceiling):
    values = out[row, left : left + count].reshape(-1)
    for i in range(count):
        for channel in range(3):
            values[3 * i + channel] = clamped(work.rgb[channel, i], ceiling) * scales.span + scales.floor

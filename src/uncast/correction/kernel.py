"""`program.run`, compiled. It applies gains, a matrix and tables, and knows nothing of white balance.

Pixels go through in short runs, with a loop for each step: such loops vectorise where one long one does not.
"""

# mypy: allow-untyped-defs, allow-untyped-calls

import inspect
import threading

import numpy as np
from numba import uintp
from numba.extending import register_jitable

from uncast.core.compiling import compiler, inlined
from uncast.correction import arithmetic, gathering, nodes, program, tables
from uncast.correction.arithmetic import ONE, ZERO, between, clamped, crowded, highlight_kept, mixed, place
from uncast.correction.program import EASED, KEEPING_HIGHLIGHTS, NO_GAINS, GainRows, Program, Scales
from uncast.correction.program import run as run_in_numpy
from uncast.correction.tables import CURVE_REACH

RUN = 128
"""Pixels at a time. The steps always work on a whole run, which lets their loops unroll."""
_SCRATCH = np.dtype(
    [("rgb", "f4", (3, RUN)), ("shares", "f4", (3, RUN)), ("index", "u4", RUN), ("corners", "i4", (4, RUN))]
)
_thread = threading.local()

# These flags change no result for finite values. Without them, each minimum and maximum has to look out for NaN.
_FINITE = {"nnan", "ninf", "nsz"}
_SOURCES = arithmetic.__file__, gathering.__file__, nodes.__file__, program.__file__, tables.__file__
_step, _step_before_clipping = inlined(fastmath=_FINITE), inlined(fastmath=False)
for _, _function in inspect.getmembers(arithmetic, inspect.isfunction):
    register_jitable(fastmath=_FINITE, error_model="numpy", forceinline=True)(_function)


def run(program: Program, scales: Scales, gains: GainRows, pixels: np.ndarray, out: np.ndarray, top: int) -> None:
    """`pixels` may have any strides that are whole items. `out` is contiguous."""
    if pixels.shape[1] < RUN:
        return run_in_numpy(program, scales, gains, pixels, out, top)
    _run(program, scales, gains, *_flattened(pixels), out.reshape(-1), out.shape[:2], top, _scratch())


def _flattened(pixels: np.ndarray) -> tuple[np.ndarray, int, tuple[int, ...]]:
    """All the memory that an array spans, the place of its first value there, and its strides in items."""
    if pixels.flags.c_contiguous:  # A shortcut for the usual layout.
        memory = pixels.reshape(-1)
        memory.flags.writeable = False
        return memory, 0, (3 * pixels.shape[1], 3, 1)
    steps = tuple(stride // pixels.itemsize for stride in pixels.strides)
    reaches = [step * (length - 1) for step, length in zip(steps, pixels.shape, strict=True)]
    ascending = np.flip(pixels, tuple(axis for axis, step in enumerate(steps) if step < 0))
    span = sum(map(abs, reaches)) + 1
    memory = np.lib.stride_tricks.as_strided(ascending, [span], [pixels.itemsize], writeable=False)
    return memory, -sum(reach for reach in reaches if reach < 0), steps


def _scratch() -> np.ndarray:
    """This thread's own. It starts on a cache line, so that no vector straddles two."""
    if not hasattr(_thread, "scratch"):
        buffer = np.empty(_SCRATCH.itemsize + 64, np.uint8)
        _thread.scratch = buffer[-buffer.ctypes.data % 64 :][: _SCRATCH.itemsize].view(_SCRATCH)
    return _thread.scratch


@compiler(*_SOURCES)
def _run(program, scales, gains, memory, first, steps, out, shape, top, scratch):
    height, width = shape
    work = scratch[0]
    for row in range(height):
        for start in range(0, width, RUN):
            left = min(start, width - RUN)  # The last run overlaps the one before it.
            _load(work, memory, first + row * steps[0] + left * steps[1], steps, scales.to_fraction)
            if scales.is_clipped:
                _clip(work, scales)
            if program.scaling != NO_GAINS:
                _interpolate_gains(work, gains, top + row, left)
                _scale(work, program.scaling, program.ceiling)
            if program.matrix.size:
                _mix(work, program.matrix)
            if program.curves.size:
                _follow_curves(work, program.curves)
            if program.lattice.corners.size:
                _locate(work, program.lattice.reach, program.lattice.side)
                for i in range(0, RUN, gathering.ROWS):
                    gathering.gather(program.lattice.corners, work.index, i, work.corners)
                _blend(work, program.lattice.scale)
            _store(work, out, 3 * (row * width + left), scales, program.ceiling)


@_step_before_clipping
def _load(work, memory, start, steps, scale):
    """A loop vectorises only where its steps are constants, so each usual layout has its own."""
    _, step, channel_step = steps
    if step == 3 and channel_step == 1:
        _read(work, memory, start, (3, 1), (0, 1, 2), scale)
    elif step == 3 and channel_step == -1:
        _read(work, memory, start - 2, (3, 1), (2, 1, 0), scale)
    elif step == -3 and channel_step == 1:
        _read(work, memory, start, (-3, 1), (0, 1, 2), scale)
    elif step == 1:
        _read(work, memory, start, (1, channel_step), (0, 1, 2), scale)
    else:
        _read(work, memory, start, (step, channel_step), (0, 1, 2), scale)


@_step_before_clipping
def _read(work, memory, start, steps, order, scale):
    step, channel_step = steps
    for i in range(RUN):
        at = start + step * i
        values = memory[uintp(at)], memory[uintp(at + channel_step)], memory[uintp(at + 2 * channel_step)]
        work.rgb[order[0], i] = np.float32(values[0]) * scale
        work.rgb[order[1], i] = np.float32(values[1]) * scale
        work.rgb[order[2], i] = np.float32(values[2]) * scale


@_step_before_clipping
def _clip(work, scales):
    for channel in range(3):
        for i in range(RUN):
            value = work.rgb[channel, i] - scales.black
            work.rgb[channel, i] = min(value, scales.top) if value > ZERO else ZERO  # NaN fails the comparison.


@_step
def _interpolate_gains(work, gains, row, left):
    above, below, share = uintp(gains.pairs[row, 0]), uintp(gains.pairs[row, 1]), gains.shares[row]
    for channel in range(3):
        for i in range(RUN):
            x = uintp(left + i)
            work.shares[channel, i] = between(gains.rows[above, channel, x], gains.rows[below, channel, x], share)


@_step
def _scale(work, scaling, ceiling):
    rgb, gains = work.rgb, work.shares
    if scaling == KEEPING_HIGHLIGHTS:
        for i in range(RUN):
            red, green, blue = rgb[0, i], rgb[1, i], rgb[2, i]
            new_red, new_green, new_blue = red * gains[0, i], green * gains[1, i], blue * gains[2, i]
            rgb[0, i] = min(highlight_kept(red, new_red, green, new_green), ceiling)
            rgb[1, i] = min(highlight_kept(green, new_green, blue, new_blue), ceiling)
            rgb[2, i] = min(highlight_kept(blue, new_blue, green, new_green), ceiling)
        return
    for channel in range(3):
        if scaling == EASED:
            for i in range(RUN):
                rgb[channel, i] = arithmetic.eased(rgb[channel, i], gains[channel, i])
        else:
            for i in range(RUN):
                rgb[channel, i] = min(rgb[channel, i] * gains[channel, i], ceiling)


@_step
def _mix(work, matrix):
    rgb = work.rgb
    rows = (
        (matrix[0, 0], matrix[0, 1], matrix[0, 2]),
        (matrix[1, 0], matrix[1, 1], matrix[1, 2]),
        (matrix[2, 0], matrix[2, 1], matrix[2, 2]),
    )
    for i in range(RUN):
        red, green, blue = rgb[0, i], rgb[1, i], rgb[2, i]
        rgb[0, i] = clamped(mixed(rows[0], red, green, blue), ONE)
        rgb[1, i] = clamped(mixed(rows[1], red, green, blue), ONE)
        rgb[2, i] = clamped(mixed(rows[2], red, green, blue), ONE)


@_step
def _locate(work, reach, side):
    rgb, shares = work.rgb, work.shares
    for i in range(RUN):
        red = place(crowded(rgb[0, i], reach))
        green = place(crowded(rgb[1, i], reach))
        blue = place(crowded(rgb[2, i], reach))
        shares[0, i], shares[1, i], shares[2, i] = red[1], green[1], blue[1]
        work.index[i] = arithmetic.tetrahedron((red[0], green[0], blue[0]), (red[1], green[1], blue[1]), side)


@_step
def _blend(work, scale):
    rgb, shares, corners = work.rgb, work.shares, work.corners
    for i in range(RUN):
        four = corners[0, i], corners[1, i], corners[2, i], corners[3, i]
        weights = arithmetic.corner_weights(shares[0, i], shares[1, i], shares[2, i])
        rgb[0, i] += arithmetic.blended(four, weights, 0) * scale[0]
        rgb[1, i] += arithmetic.blended(four, weights, 1) * scale[1]
        rgb[2, i] += arithmetic.blended(four, weights, 2) * scale[2]


@_step
def _follow_curves(work, curves):
    rgb, shares, index = work.rgb, work.shares, work.index
    for channel in range(3):
        for i in range(RUN):
            cell, shares[0, i] = place(np.sqrt(min(rgb[channel, i], ONE)) * CURVE_REACH)
            index[i] = np.int32(cell)
        for i in range(RUN):
            rgb[channel, i] = between(curves[channel, index[i], 0], curves[channel, index[i], 1], shares[0, i])


@_step
def _store(work, out, start, scales, ceiling):
    for i in range(RUN):
        for channel in range(3):
            out[uintp(start + 3 * i + channel)] = clamped(work.rgb[channel, i], ceiling) * scales.span + scales.floor

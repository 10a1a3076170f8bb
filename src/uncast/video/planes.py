"""The loops between a frame's three planes and interleaved RGB, which is (height, 3 * width).

Planes come with their padding, so that their rows are contiguous and the loops vectorise. Each row of `rows` is a row
of the picture and its row of chroma, in the order of the latter. `across` has an entry for each column that shares a
chroma sample: a tuple's length is known when the loops are compiled, which lets them be unrolled. A `matrix` is affine,
as three tuples of four float32. `top` is the largest value to store. `spare` is two float32 rows, wider than RGB's
pixels by `across`.
"""

# mypy: allow-untyped-defs, allow-untyped-calls

import numpy as np

from uncast.core.compiling import compiler, inlined

_compiled, _inlined = compiler(fastmath=True), inlined(fastmath=True)


@_compiled
def to_rgb(planes, matrix, top, rgb, rows, across, spare):
    luma, blue, red = planes
    width, us, vs = rgb.shape[1] // 3, spare[0], spare[1]
    for index in range(len(rows)):
        row, chroma_row = rows[index, 0], rows[index, 1]
        if index == 0 or chroma_row != rows[index - 1, 1]:
            _widen(blue[chroma_row], across, width, us)
            _widen(red[chroma_row], across, width, vs)
        ys, out = luma[row], rgb[row]
        for x in range(width):
            _put(out, x, _mapped(matrix, ys[x], us[x], vs[x]), top)


@_compiled
def add_change(planes, matrix, top, before, after, rows, across, spare):
    """Add `matrix` @ (after - before) to the planes, with each chroma sample getting the mean over its pixels."""
    luma, blue, red = planes
    width, us, vs = before.shape[1] // 3, spare[0], spare[1]
    summed = 0
    for index in range(len(rows)):
        row, chroma_row = rows[index, 0], rows[index, 1]
        ys, old, new = luma[row], before[row], after[row]
        if summed == 0:
            for x in range(width):
                us[x] = vs[x] = 0
        for x in range(width):
            y, u, v = _change(matrix, old, new, x)
            _add(ys, x, y, top)
            us[x] += u
            vs[x] += v
        summed += 1
        if index + 1 == len(rows) or rows[index + 1, 1] != chroma_row:
            _add_means(us, summed, across, width, top, blue[chroma_row])
            _add_means(vs, summed, across, width, top, red[chroma_row])
            summed = 0


@_compiled
def blocks_to_rgb(planes, matrix, top, rgb):
    """`to_rgb` for the mean of each 2x2 block of a 4:2:0 frame."""
    luma, blue, red = planes
    for row in range(len(rgb)):
        upper, lower, us, vs, out = luma[2 * row], luma[2 * row + 1], blue[row], red[row], rgb[row]
        for x in range(len(out) // 3):
            total = np.int32(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1])
            _put(out, x, _mapped(matrix, np.float32(total) * np.float32(0.25), us[x], vs[x]), top)


@_compiled
def add_change_to_blocks(planes, matrix, top, before, after, spare):
    luma, blue, red = planes
    width, changes = before.shape[1] // 3, spare[0]
    for row in range(len(before)):
        us, vs, old, new = blue[row], red[row], before[row], after[row]
        for x in range(width):
            changes[x], u, v = _change(matrix, old, new, x)
            _add(us, x, u, top)
            _add(vs, x, v, top)
        for ys in (luma[2 * row], luma[2 * row + 1]):
            for x in range(width):
                _add(ys, 2 * x, changes[x], top)
                _add(ys, 2 * x + 1, changes[x], top)


@_inlined
def _mapped(matrix, first, second, third):
    values = np.float32(first), np.float32(second), np.float32(third)
    return _mixed(matrix[0], values), _mixed(matrix[1], values), _mixed(matrix[2], values)


@_inlined
def _mixed(row, values):
    return row[0] * values[0] + row[1] * values[1] + row[2] * values[2] + row[3]


@_inlined
def _change(matrix, old, new, x):
    red = np.float32(new[3 * x]) - np.float32(old[3 * x])
    green = np.float32(new[3 * x + 1]) - np.float32(old[3 * x + 1])
    blue = np.float32(new[3 * x + 2]) - np.float32(old[3 * x + 2])
    return _mapped(matrix, red, green, blue)


@_inlined
def _code(value, top):
    return np.int32(min(max(value + np.float32(0.5), np.float32(0)), np.float32(top)))


@_inlined
def _put(rgb, x, colour, top):
    rgb[3 * x], rgb[3 * x + 1], rgb[3 * x + 2] = _code(colour[0], top), _code(colour[1], top), _code(colour[2], top)


@_inlined
def _add(samples, x, change, top):
    samples[x] = _code(np.float32(samples[x]) + change, top)


@_inlined
def _widen(samples, across, width, wide):
    step = len(across)
    for x in range((width + step - 1) // step):
        for column in range(step):
            wide[step * x + column] = samples[x]


@_inlined
def _add_means(sums, rows, across, width, top, samples):
    step = len(across)
    share = np.float32(1 / (rows * step))
    for x in range(width, len(sums)):  # The last sample may have fewer columns than the others.
        sums[x] = sums[width - 1]
    for x in range((width + step - 1) // step):
        total = np.float32(0)
        for column in range(step):
            total += sums[step * x + column]
        _add(samples, x, total * share, top)

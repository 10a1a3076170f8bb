"""The loops between a frame's three planes and interleaved RGB.

Planes come with their padding, so that their rows are contiguous and the loops vectorise. Each row of `rows` is a row
of the picture and its row of chroma, in the order of the latter. `across` has an entry for each column that shares a
chroma sample: a tuple's length is known when the loops are compiled, which lets them be unrolled.
"""

import numpy as np

from uncast.core.compiling import compiler

type Planes = tuple[np.ndarray, np.ndarray, np.ndarray]

_compiled = compiler(fastmath=True)
_inlined = compiler(fastmath=True, inline="always")


@_compiled
def to_rgb(planes: Planes, rows: np.ndarray, across: tuple[int, ...], m: np.ndarray, top: int, rgb: np.ndarray) -> None:
    """Fill `rgb`, (height, 3 * width), through the (3, 4) affine matrix `m`, clipped to 0 and `top`."""
    luma, blue, red = planes
    width, most = rgb.shape[1] // 3, np.float32(top)
    us, vs = np.empty(width + len(across), np.float32), np.empty(width + len(across), np.float32)
    ry, ru, rv, r0 = m[0, 0], m[0, 1], m[0, 2], m[0, 3]
    gy, gu, gv, g0 = m[1, 0], m[1, 1], m[1, 2], m[1, 3]
    by, bu, bv, b0 = m[2, 0], m[2, 1], m[2, 2], m[2, 3]
    for index in range(len(rows)):
        row, chroma_row = rows[index, 0], rows[index, 1]
        if index == 0 or chroma_row != rows[index - 1, 1]:
            _widen(blue[chroma_row], across, width, us)
            _widen(red[chroma_row], across, width, vs)
        ys, out = luma[row], rgb[row]
        for x in range(width):
            y, u, v = np.float32(ys[x]), us[x], vs[x]
            out[3 * x] = _code(ry * y + ru * u + rv * v + r0, most)
            out[3 * x + 1] = _code(gy * y + gu * u + gv * v + g0, most)
            out[3 * x + 2] = _code(by * y + bu * u + bv * v + b0, most)


@_compiled
def add_change(
    planes: Planes,
    rows: np.ndarray,
    across: tuple[int, ...],
    m: np.ndarray,
    top: int,
    before: np.ndarray,
    after: np.ndarray,
) -> None:
    """Add `m` @ (after - before) to the planes, with each chroma sample getting the mean over its pixels."""
    luma, blue, red = planes
    width, most = before.shape[1] // 3, np.float32(top)
    us, vs = np.zeros(width + len(across), np.float32), np.zeros(width + len(across), np.float32)
    yr, yg, yb = m[0, 0], m[0, 1], m[0, 2]
    ur, ug, ub = m[1, 0], m[1, 1], m[1, 2]
    vr, vg, vb = m[2, 0], m[2, 1], m[2, 2]
    summed = 0
    for index in range(len(rows)):
        row, chroma_row = rows[index, 0], rows[index, 1]
        ys, old, new = luma[row], before[row], after[row]
        for x in range(width):
            r = np.float32(new[3 * x]) - np.float32(old[3 * x])
            g = np.float32(new[3 * x + 1]) - np.float32(old[3 * x + 1])
            b = np.float32(new[3 * x + 2]) - np.float32(old[3 * x + 2])
            ys[x] = _code(np.float32(ys[x]) + yr * r + yg * g + yb * b, most)
            us[x] += ur * r + ug * g + ub * b
            vs[x] += vr * r + vg * g + vb * b
        summed += 1
        if index + 1 == len(rows) or rows[index + 1, 1] != chroma_row:
            _add_means(us, summed, across, width, most, blue[chroma_row])
            _add_means(vs, summed, across, width, most, red[chroma_row])
            summed = 0


@_compiled
def block_means(luma: np.ndarray, means: np.ndarray) -> None:
    """Fill `means` with the rounded mean of each 2x2 block."""
    for row in range(len(means)):
        upper, lower, out = luma[2 * row], luma[2 * row + 1], means[row]
        for x in range(len(out)):
            out[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2


@_compiled
def add_to_blocks(luma: np.ndarray, before: np.ndarray, after: np.ndarray, top: int) -> None:
    """Add to each 2x2 block the change in its mean."""
    most = np.float32(top)
    for row in range(2 * len(before)):
        ys, old, new = luma[row], before[row // 2], after[row // 2]
        for x in range(len(old)):
            change = np.float32(new[x]) - np.float32(old[x])
            ys[2 * x] = _code(np.float32(ys[2 * x]) + change, most)
            ys[2 * x + 1] = _code(np.float32(ys[2 * x + 1]) + change, most)


@_inlined
def _code(value: np.float32, most: np.float32) -> np.int32:
    return np.int32(min(max(value + np.float32(0.5), np.float32(0)), most))


@_compiled
def _widen(samples: np.ndarray, across: tuple[int, ...], width: int, wide: np.ndarray) -> None:
    step = len(across)
    for x in range((width + step - 1) // step):
        for column in range(step):
            wide[step * x + column] = samples[x]


@_compiled
def _add_means(
    sums: np.ndarray, rows: int, across: tuple[int, ...], width: int, most: np.float32, samples: np.ndarray
) -> None:
    """Empties `sums`."""
    step = len(across)
    share = np.float32(1 / (rows * step))
    for x in range(width, len(sums)):  # The last sample may have fewer columns than the others.
        sums[x] = sums[width - 1]
    for x in range((width + step - 1) // step):
        total = np.float32(0)
        for column in range(step):
            total += sums[step * x + column]
        samples[x] = _code(np.float32(samples[x]) + total * share, most)
    for x in range(len(sums)):
        sums[x] = 0

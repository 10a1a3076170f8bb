"""The loops between a frame's three planes and interleaved RGB.

Planes come with their padding, so that their rows are contiguous and the loops vectorise. `chroma_rows` gives the row
of the second and third planes that goes with each row of the first, and `across` is 2 if they are half as wide.
"""

import numpy as np

from uncast.core.compiling import compiler

_compiled = compiler(fastmath=True)


@_compiled
def to_rgb(
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    chroma_rows: np.ndarray,
    across: int,
    matrix: np.ndarray,
    top: int,
    rgb: np.ndarray,
) -> None:
    """Fill `rgb`, (height, 3 * width), through the (3, 4) affine `matrix`, clipped to 0 and `top`."""
    width = rgb.shape[1] // 3
    us, vs = np.empty(width + 1, np.float32), np.empty(width + 1, np.float32)
    least, most, half = np.float32(0), np.float32(top), np.float32(0.5)
    (ry, ru, rv, r0), (gy, gu, gv, g0), (by, bu, bv, b0) = matrix[0], matrix[1], matrix[2]
    for row in range(len(rgb)):
        if row == 0 or chroma_rows[row] != chroma_rows[row - 1]:
            _widen(blue[chroma_rows[row]], across, us, width)
            _widen(red[chroma_rows[row]], across, vs, width)
        ys, out = luma[row], rgb[row]
        for x in range(width):
            y, u, v = np.float32(ys[x]), us[x], vs[x]
            out[3 * x] = np.int32(min(max(ry * y + ru * u + rv * v + r0 + half, least), most))
            out[3 * x + 1] = np.int32(min(max(gy * y + gu * u + gv * v + g0 + half, least), most))
            out[3 * x + 2] = np.int32(min(max(by * y + bu * u + bv * v + b0 + half, least), most))


@_compiled
def add_change(
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    chroma_rows: np.ndarray,
    across: int,
    matrix: np.ndarray,
    top: int,
    before: np.ndarray,
    after: np.ndarray,
) -> None:
    """Add `matrix` @ (after - before) to the planes, with each chroma sample getting the mean over its pixels."""
    width = before.shape[1] // 3
    us, vs = np.zeros(width + 1, np.float32), np.zeros(width + 1, np.float32)
    least, most, half = np.float32(0), np.float32(top), np.float32(0.5)
    (yr, yg, yb), (ur, ug, ub), (vr, vg, vb) = matrix[0], matrix[1], matrix[2]
    rows, summed = np.argsort(chroma_rows, kind="mergesort"), 0
    for index, row in enumerate(rows):
        ys, old, new = luma[row], before[row], after[row]
        for x in range(width):
            r = np.float32(np.int32(new[3 * x]) - np.int32(old[3 * x]))
            g = np.float32(np.int32(new[3 * x + 1]) - np.int32(old[3 * x + 1]))
            b = np.float32(np.int32(new[3 * x + 2]) - np.int32(old[3 * x + 2]))
            ys[x] = np.int32(min(max(np.float32(ys[x]) + yr * r + yg * g + yb * b + half, least), most))
            us[x] += ur * r + ug * g + ub * b
            vs[x] += vr * r + vg * g + vb * b
        summed += 1
        if index + 1 == len(rows) or chroma_rows[rows[index + 1]] != chroma_rows[row]:
            _add_means(us, summed, across, blue[chroma_rows[row]], width, most)
            _add_means(vs, summed, across, red[chroma_rows[row]], width, most)
            summed = 0


@_compiled
def _widen(samples: np.ndarray, across: int, wide: np.ndarray, width: int) -> None:
    if across == 1:
        for x in range(width):
            wide[x] = samples[x]
    else:
        for x in range((width + 1) // 2):
            wide[2 * x] = wide[2 * x + 1] = samples[x]


@_compiled
def _add_means(sums: np.ndarray, rows: int, across: int, samples: np.ndarray, width: int, most: float) -> None:
    """Empties `sums`."""
    least, half, share = np.float32(0), np.float32(0.5), np.float32(1 / (rows * across))
    if across == 1:
        for x in range(width):
            samples[x] = np.int32(min(max(np.float32(samples[x]) + sums[x] * share + half, least), most))
    else:
        sums[width] = sums[width - 1]  # In a frame of odd width, the last sample has one column.
        for x in range((width + 1) // 2):
            change = (sums[2 * x] + sums[2 * x + 1]) * share
            samples[x] = np.int32(min(max(np.float32(samples[x]) + change + half, least), most))
    sums[:] = 0

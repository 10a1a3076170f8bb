"""How far a light, or a picture, is from the truth."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uncast.colour.spaces import SRGB_TO_XYZ
from uncast.core.illuminant import Illuminant, unit


def angle(u: Any, v: Any, xp: Any = np) -> Any:
    """Radians between vectors on the last axis, for `xp` NumPy or torch.

    Kahan's form: arccos of the dot product loses all precision near zero, and has an infinite gradient there.
    """
    norm = xp.linalg.vector_norm
    u, v = u / norm(u, axis=-1, keepdims=True), v / norm(v, axis=-1, keepdims=True)
    return 2 * xp.atan2(norm(u - v, axis=-1), norm(u + v, axis=-1))


def angular_error(estimate: Illuminant | ArrayLike, truth: Illuminant | ArrayLike) -> Any:
    """The angle in degrees between two lights, whatever their lengths.

    Arrays of shape (..., 3) broadcast and give an angle each. Two `Illuminant`s give one number: they are brought to
    one colour space and the finer grid, and the angle is averaged by the truth's weights.
    """
    if isinstance(estimate, Illuminant) and isinstance(truth, Illuminant):
        grid = (estimate if truth.is_global else truth).map.shape[:2]
        estimate = estimate.in_space(truth.to_srgb)
        cells = estimate.map if estimate.is_global or estimate.map.shape[:2] == grid else estimate.upsampled(*grid)
        weights = None if truth.is_global else truth.weights
        return float(np.average(angular_error(cells, truth.map), weights=weights))
    u, v = (
        (x.rgb if x.is_global else x.map) if isinstance(x, Illuminant) else np.asarray(x, np.float64)
        for x in (estimate, truth)
    )
    with np.errstate(invalid="ignore"):
        return np.degrees(angle(u, v))


def region_medians(lights: np.ndarray, known: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The median of an (H, W, 3) map's known pixels in each cell of a grid, and which cells have any.

    Cells are equal, except that the last row and column take the remainder (Hemrit and Meehan, eq. 3).
    """
    padded = np.pad(np.where(known[..., None], lights, np.nan), ((0, 1), (0, 1), (0, 0)), constant_values=np.nan)
    down, across = _cell_indices(known.shape[0], rows), _cell_indices(known.shape[1], columns)
    cells = padded.take(down, 0).take(across, 2).transpose(0, 2, 4, 1, 3).reshape(rows, columns, 3, -1)
    cells = np.sort(cells)  # NaN sorts last.
    count = np.isfinite(cells[:, :, :1]).sum(-1, keepdims=True)
    middle = np.take_along_axis(cells, np.concatenate([(count - 1) // 2, count // 2], -1).clip(0), -1).mean(-1)
    return unit(np.nan_to_num(middle)), count[:, :, 0, 0] > 0


def _cell_indices(length: int, count: int) -> np.ndarray:
    """One row of indices per cell, filled up with -1."""
    step = length // count
    indices = np.arange(count)[:, None] * step + np.arange(length - step * (count - 1))
    indices[:-1, step:] = -1
    return indices


def lab(linear_srgb: np.ndarray) -> np.ndarray:
    """CIELAB under D65 (CIE 15:2004)."""
    xyz = linear_srgb @ (SRGB_TO_XYZ.T / SRGB_TO_XYZ.sum(1))
    x, y, z = np.moveaxis(np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (29 / 6) ** 2 / 3 + 4 / 29), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)


def delta_e(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """CIEDE2000 between CIELAB colours (Sharma, Wu and Dalal 2005)."""

    def saturating(chroma: np.ndarray) -> np.ndarray:
        return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))

    def cos(degrees: np.ndarray) -> np.ndarray:
        return np.cos(np.radians(degrees))

    light, a, b = np.moveaxis(np.stack(np.broadcast_arrays(first, second)), -1, 0)
    a = a * (1.5 - 0.5 * saturating(np.hypot(a, b).mean(0)))
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360
    turn = hue[1] - hue[0]
    turn = np.where(abs(turn) > 180, turn - 360 * np.sign(turn), turn)
    h = np.where(chroma.prod(0) == 0, hue.sum(0), (hue[0] + turn / 2) % 360)
    c, off_middle = chroma.mean(0), (light.mean(0) - 50) ** 2
    t = 1 - 0.17 * cos(h - 30) + 0.24 * cos(2 * h) + 0.32 * cos(3 * h + 6) - 0.2 * cos(4 * h - 63)
    d_light = (light[1] - light[0]) / (1 + 0.015 * off_middle / np.sqrt(20 + off_middle))
    d_chroma = (chroma[1] - chroma[0]) / (1 + 0.045 * c)
    d_hue = 2 * np.sqrt(chroma.prod(0)) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * c * t)
    rotation = -2 * saturating(c) * np.sin(np.radians(60 * np.exp(-(((h - 275) / 25) ** 2))))
    return np.sqrt(d_light**2 + d_chroma**2 + d_hue**2 + rotation * d_chroma * d_hue)

"""Make a whole ramp of greys neutral. In a finished photo, one light leaves the dark and the bright ones tinted."""

from collections.abc import Callable

import numpy as np

from uncast.colour.spaces import LUMINANCE

_LEAST_SLOPE = 0.25
"""A channel that barely rises from one grey to the next is clipped, and stretching it would only stretch its noise."""


def neutraliser(full: np.ndarray, actual: np.ndarray, strength: float) -> Callable[[np.ndarray], np.ndarray]:
    """Curves for each channel of linear RGB that take out the tint which a correction leaves in known greys.

    `full` (n, 3) is the greys after the correction at full strength and no warmth, and `actual` the same with the
    user's controls. Black, white and values beyond them stay as they are.
    """
    full = full.clip(1e-4)
    wanted = actual * ((full @ LUMINANCE)[:, None] / full) ** strength
    knots = [_rising(actual[:, channel], wanted[:, channel]) for channel in range(3)]

    def neutralised(rgb: np.ndarray) -> np.ndarray:
        shifts = [np.interp(rgb[..., channel], old, new - old) for channel, (old, new) in enumerate(knots)]
        return rgb + np.stack(shifts, axis=-1).astype(rgb.dtype)

    return neutralised


def _rising(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """(2, n): the points, from black to white, through which a curve can rise without too steep a step."""
    points = [(0.0, 0.0)]
    for x, y in sorted(zip(old.tolist(), new.tolist(), strict=True)):
        run, rise = x - points[-1][0], y - points[-1][1]
        is_from_black = len(points) == 1
        if x < 1 and y < 1 and run > 0 and rise > 0 and (is_from_black or run > _LEAST_SLOPE * rise):
            points.append((x, y))
    return np.array([*points, (1.0, 1.0)]).T

"""Make a whole ramp of greys neutral. In a finished photo, one light leaves the dark and the bright ones tinted."""

from collections.abc import Callable

import numpy as np

from uncast.colour.spaces import LUMINANCE

_FAINT = 1e-3


def neutraliser(full: np.ndarray, actual: np.ndarray, strength: float) -> Callable[[np.ndarray], np.ndarray]:
    """A function of linear RGB that takes out, at each luminance, the tint which a correction leaves in known greys.

    `full` (n, 3) is the greys after the correction at full strength and no warmth, and `actual` the same with the
    user's controls. Black, white and values beyond them stay as they are.
    """
    shifts = strength * ((full @ LUMINANCE)[:, None] - full)
    steps = _steps(actual @ LUMINANCE)
    greys = np.array([np.zeros(3), *(actual[step].mean(axis=0) for step in steps), np.ones(3)])
    shifts = np.array([np.zeros(3), *(shifts[step].mean(axis=0) for step in steps), np.zeros(3)])
    levels = greys @ LUMINANCE

    def neutralised(rgb: np.ndarray) -> np.ndarray:
        level = rgb @ LUMINANCE
        grey, shift = (np.stack([np.interp(level, levels, each) for each in table.T], -1) for table in (greys, shifts))
        # A colour with less of a channel than the grey has moves less in it, so strong colours stay pure.
        share = ((rgb.clip(0) + _FAINT) / (grey.clip(0) + _FAINT)).clip(max=1)
        return rgb + (share * shift).astype(rgb.dtype)

    return neutralised


def _steps(levels: np.ndarray) -> list[np.ndarray]:
    """Indices from dark to light. Greys of nearly one luminance go together, or the result would jump between them."""
    order = np.array([index for index in levels.argsort() if 0 < levels[index] < 1], int)
    gaps = np.flatnonzero(levels[order[1:]] > 1.1 * levels[order[:-1]])
    return [step for step in np.split(order, gaps + 1) if step.size]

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
    levels = actual @ LUMINANCE
    order = [index for index in levels.argsort() if 0 < levels[index] < 1]
    levels = np.array([0, *levels[order], 1])
    greys = np.array([np.zeros(3), *actual[order], np.ones(3)])
    shifts = np.array([np.zeros(3), *shifts[order], np.zeros(3)])

    def neutralised(rgb: np.ndarray) -> np.ndarray:
        level = rgb @ LUMINANCE
        grey, shift = (np.stack([np.interp(level, levels, each) for each in table.T], -1) for table in (greys, shifts))
        # A colour with less of a channel than the grey has moves less in it, so strong colours stay pure.
        share = ((rgb.clip(0) + _FAINT) / (grey.clip(0) + _FAINT)).clip(max=1)
        return rgb + (share * shift).astype(rgb.dtype)

    return neutralised

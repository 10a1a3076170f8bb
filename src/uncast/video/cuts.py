"""Tell a cut from motion."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uncast.core import resampling
from uncast.core.image import Image
from uncast.core.metrics import angular_error

CELLS, POINTS = 12, 4
"""A frame is seen as this many cells a side, each the mean of this many points a side."""
LEAST_CHANGE = np.array([0.06, 0.02])
"""Of the cells in their places, and of their spread of colours."""
SURPRISE = 3.5
"""How many times the usual change a cut makes."""
SAME_SHAPES = 0.7
"""The correlation above which two frames show the same thing."""
SAME_COLOUR, OTHER_COLOUR = 2.5, 5.0
"""Degrees between two frames' mean colours."""
REACH = 2
"""Cells by which the picture may move from one frame to the next."""


class CutDetector:
    """A cut is a large and sudden change that neither motion nor exposure explains."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._usual: np.ndarray | None = None

    def __call__(self, image: Image) -> bool:
        last, cells = self._last, _cells(image)
        self._last = cells
        if last is None:
            return True
        change = np.array([abs(cells - last).mean(), abs(_spread(cells) - _spread(last)).mean()])
        if self._usual is None:  # Nothing is usual yet, and fast motion must not look like a cut on every frame.
            limit, self._usual = LEAST_CHANGE * 2, change
        else:
            limit = np.maximum(LEAST_CHANGE, SURPRISE * self._usual)
            self._usual = self._usual + 0.2 * (np.minimum(change, limit) - self._usual)
        if (change <= LEAST_CHANGE).all():
            return False
        colour_change = angular_error(cells.mean((0, 1)), last.mean((0, 1)))
        has_other_shapes = _likeness(last, cells) < SAME_SHAPES
        if (change > limit).any():
            return bool(has_other_shapes or colour_change > SAME_COLOUR)
        return bool(has_other_shapes and colour_change > OTHER_COLOUR)  # A cut in the midst of fast motion.


def _cells(image: Image) -> np.ndarray:
    """(CELLS, CELLS, 3), roughly even in lightness, and never quite black."""
    codes = resampling.nearest(image.pixels, CELLS * POINTS, CELLS * POINTS)
    return resampling.resize(np.sqrt(image.levels.decode(codes)), CELLS, CELLS) + 0.01


def _spread(cells: np.ndarray) -> np.ndarray:
    return np.sort(cells.reshape(-1, 3), axis=0)


def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of two frames' lightness where they overlap, at the shift that makes it greatest."""
    padded = np.pad(first.mean(2), REACH, constant_values=np.nan)
    shifted = sliding_window_view(padded, (CELLS, CELLS)).reshape(-1, CELLS**2)
    fixed = np.where(np.isnan(shifted), np.nan, second.mean(2).ravel())
    a, b = (np.nan_to_num(rows - np.nanmean(rows, axis=1, keepdims=True)) for rows in (shifted, fixed))
    return float(((a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1) + 1e-12)).max())

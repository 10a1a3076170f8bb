"""Even areas of a picture that could be squares, seen from any angle."""

from dataclasses import dataclass

import numpy as np

_FEWEST_PIXELS = 9
_LARGEST_SHARE = 1 / 24


@dataclass(frozen=True, eq=False)
class Squares:
    centres: np.ndarray
    """(n, 2): row and column."""
    spreads: np.ndarray
    """(n, 2, 2): the covariance of each one's pixels, which gives its size and how it is foreshortened."""
    areas: np.ndarray


def roughness(picture: np.ndarray) -> np.ndarray:
    """(h, w): the steepest change in any channel across each pixel."""
    rough = np.full(picture.shape[:2], np.inf, np.float32)
    down, across = picture[2:, 1:-1] - picture[:-2, 1:-1], picture[1:-1, 2:] - picture[1:-1, :-2]
    squared = down**2 + across**2
    rough[1:-1, 1:-1] = np.sqrt(np.maximum(np.maximum(squared[..., 0], squared[..., 1]), squared[..., 2]))
    return rough


def squares(even: np.ndarray) -> Squares:
    """The connected parts of a mask that are as solid as a parallelogram, and not too thin."""
    rows, starts, ends = _runs(even)
    labels = _labels(rows, starts, ends, even.shape[1])
    lengths, middles = ends - starts, (starts + ends - 1) / 2
    areas = np.bincount(labels, lengths)
    kept = (areas >= _FEWEST_PIXELS) & (areas <= _LARGEST_SHARE * even.size)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(labels, lengths * values)[kept] / areas[kept]

    row, column = mean(rows), mean(middles)
    tall = mean(rows**2 + 1 / 12) - row**2
    wide = mean(middles**2 + lengths**2 / 12) - column**2
    skew = mean(rows * middles) - row * column
    determinant = tall * wide - skew**2
    # A parallelogram's area is 12 times the root of this determinant. Holes and arms make a shape's area less.
    is_solid = areas[kept] > 0.85 * 12 * np.sqrt(determinant)
    is_compact = (tall + wide) ** 2 < 25 * determinant
    good = is_solid & is_compact
    spreads = np.column_stack([tall, skew, skew, wide]).reshape(-1, 2, 2)
    return Squares(np.column_stack([row, column])[good], spreads[good], areas[kept][good])


def _runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, first column and end of each unbroken run of true values."""
    rows, columns = np.diff(mask, axis=1, prepend=False, append=False).nonzero()
    return rows[::2], columns[::2], columns[1::2]


def _labels(rows: np.ndarray, starts: np.ndarray, ends: np.ndarray, width: int) -> np.ndarray:
    """For each run, the lowest index among the runs that it is connected to."""
    line = width + 1
    # The runs in the next row that touch a run are consecutive.
    first = np.searchsorted(rows * line + ends, (rows + 1) * line + starts, "right")
    counts = np.searchsorted(rows * line + starts, (rows + 1) * line + ends) - first
    upper = np.repeat(np.arange(len(rows)), counts)
    lower = np.arange(len(upper)) + np.repeat(first + counts - counts.cumsum(), counts)
    labels = np.arange(len(rows))
    while len(upper):
        np.minimum.at(labels, np.maximum(upper, lower), np.minimum(upper, lower))
        while not np.array_equal(roots := labels[labels], labels):
            labels = roots
        is_apart = labels[upper] != labels[lower]
        upper, lower = labels[upper[is_apart]], labels[lower[is_apart]]
    return labels

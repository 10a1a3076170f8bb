"""Spread what is known at a few places over a picture, stopping at its edges."""

import numpy as np

from uncast.core import resampling

EDGE = 0.06
"""The change in the logarithm of a colour, from one pixel to the next, below which it is texture or shading."""
EDGE_COST = 1.5
"""Crossing a change of 1 in that logarithm counts as walking so many times the picture's longer side."""
SHARPNESS = 4
"""A place's share falls with this power of its distance (Shepard 1968)."""
_SWEEPS = 10
"""How many corners a shortest path may turn, in pairs."""


def shares(pixels: np.ndarray, seeds: list[tuple[slice, slice]]) -> np.ndarray:
    """(h, w, n): how much each seed counts at each of a preview's pixels. They sum to 1, and a seed owns its own.

    Distance is geodesic (Criminisi et al. 2010): it is short within a surface, and long across an edge.
    """
    logs = np.log(resampling.gaussian(pixels, 0.8) + np.float32(0.02 * pixels.mean() + 1e-12))
    walked = [_cost_so_far(logs, axis) for axis in (0, 1)]
    distances = np.stack([_distances(walked, seed) for seed in seeds], axis=-1)
    weights = (distances + 1e-4) ** -SHARPNESS
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)


def _cost_so_far(logs: np.ndarray, axis: int) -> np.ndarray:
    """(h, w): the cost of walking to each pixel from the border, straight along one axis."""
    change = np.sqrt(np.mean(np.diff(logs, axis=axis, prepend=logs.take([0], axis)) ** 2, axis=2))
    edge = change**3 / (change**2 + EDGE**2)
    return np.cumsum(1 / max(logs.shape[:2]) + EDGE_COST * edge, axis=axis, dtype=np.float64)


def _distances(walked: list[np.ndarray], seed: tuple[slice, slice]) -> np.ndarray:
    """Along a line, the best distance from any earlier pixel is a running minimum, and likewise from any later one."""
    distances = np.full(walked[0].shape, np.inf)
    distances[seed] = 0
    for axis in (0, 1) * _SWEEPS:
        cost = walked[axis]
        forwards = np.minimum.accumulate(distances - cost, axis) + cost
        backwards = np.flip(np.minimum.accumulate(np.flip(distances + cost, axis), axis), axis) - cost
        distances = np.minimum(forwards, backwards)
    return distances

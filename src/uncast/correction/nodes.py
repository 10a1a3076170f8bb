"""A lattice over the cube of colours: where its nodes lie, and how they join into tetrahedra."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from uncast.correction import arithmetic

type ColourFunction = Callable[[np.ndarray], np.ndarray]
"""From (n, 3) colours between 0 and 1 to (n, 3) colours, which need not be clipped."""

MARGIN = 0.5
"""How far beyond black and white a lattice follows its function. Clipped at them, it would be many codes off there."""
_AXIS_ORDERS = ((0, 1, 2), (0, 2, 1), (1, 0, 2), (2, 0, 1), (1, 2, 0), (2, 1, 0))
"""From the greatest share to the least, for each tetrahedron of a cell as `arithmetic.tetrahedron` numbers them."""


def grid(values: np.ndarray) -> np.ndarray:
    """(n, 3): every colour whose channels are among `values`, with blue changing fastest."""
    return np.stack(np.meshgrid(values, values, values, indexing="ij")).reshape(3, -1).T


def steps(cells: int) -> np.ndarray:
    """(cells + 1,) float32: where the nodes lie along each edge."""
    values = np.linspace(0, 1, 8193)
    return np.interp(np.linspace(0, 1, cells + 1), arithmetic.crowded(values, 1), values).astype(np.float32)


@lru_cache(8)
def colours(cells: int) -> np.ndarray:
    """(n, 3) float32: those at the nodes."""
    nodes = grid(steps(cells))
    nodes.flags.writeable = False
    return nodes


@lru_cache(8)
def corners(cells: int) -> np.ndarray:
    """(tetrahedra, 4): each one's path from its cell's darkest node to the brightest, one axis at a time."""
    side = cells + 1
    strides = np.array([side**2, side, 1])
    paths = np.array([[0, *strides[list(order)].cumsum()] for order in _AXIS_ORDERS])
    darkest = np.arange(side**3).reshape(side, side, side)[:-1, :-1, :-1]
    return (darkest.reshape(-1, 1, 1) + paths).reshape(-1, 4)


def reach(cells: int) -> np.float32:
    """A hair less than `cells`, so that white falls in the last one."""
    return np.float32(cells * (1 - 2.0**-20))


def added(results: np.ndarray, at: np.ndarray) -> np.ndarray:
    """What a lattice holds for a function's results at some of its nodes."""
    return results.clip(-MARGIN, 1 + MARGIN) - at


def interpolated(function: ColourFunction, cells: int) -> ColourFunction:
    """`function` at a lattice's nodes, and tetrahedral interpolation between them."""

    def between_nodes(rgb: np.ndarray) -> np.ndarray:
        places, shares = arithmetic.place(arithmetic.crowded(rgb.clip(0, 1).T, reach(cells)))
        around = corners(cells)[arithmetic.tetrahedron(places, shares, cells)]
        needed, where = np.unique(around, return_inverse=True)
        weights = np.stack(arithmetic.corner_weights(*shares), axis=-1)
        at = colours(cells)[needed]
        return rgb + (added(function(at), at)[where] * weights[..., None]).sum(axis=1)

    return between_nodes

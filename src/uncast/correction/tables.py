"""Sample a function of colours into a table that the kernel can look up."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uncast.correction.arithmetic import FIELD_BITS
from uncast.correction.transform import ColourFunction

FEWEST_CELLS, MOST_CELLS = 16, 32
"""Along each side of a lattice. A smooth function gets the fewest, which a small photo can afford."""
TOLERANCE = 0.6 / 255
"""The estimated error above which a lattice is refined. Any error under one code rounds to within one code."""
CURVE_CELLS = 8192
_MARGIN = 0.5
"""How far beyond black and white a lattice follows its function. Clipped at them, it would be many codes off there."""
_AXIS_ORDERS = ((0, 1, 2), (0, 2, 1), (1, 0, 2), (2, 0, 1), (1, 2, 0), (2, 1, 0))
"""From the greatest share to the least, for each tetrahedron of a cell as `arithmetic.tetrahedron` numbers them."""

type Triple = tuple[np.float32, np.float32, np.float32]


class Lattice(NamedTuple):
    """What a function adds to each colour, at even steps. The colour itself is never quantised, so no depth is lost."""

    corners: np.ndarray
    """(tetrahedra, 4) int32, each a node's three channels. A pixel needs one row, which is one read from memory."""
    side: np.float32
    """The number of cells along each axis."""
    reach: np.float32
    """A hair less than `side`, so that white falls in the last cell."""
    zero: Triple
    scale: Triple
    """What is added to a channel is (field - zero) * scale."""


def triple(values: np.ndarray) -> Triple:
    first, second, third = values.astype(np.float32)
    return first, second, third


def reach_of(cells: int) -> np.float32:
    return np.float32(cells * (1 - 2.0**-21))


NO_LATTICE = Lattice(np.zeros((0, 4), np.int32), reach_of(0), reach_of(0), triple(np.zeros(3)), triple(np.zeros(3)))
NO_CURVES = np.zeros((3, 0, 2), np.float32)


def curves_of(function: ColourFunction) -> np.ndarray:
    """(3, cells, 2): each cell's first and last value. Cells are even in the square root, as curves are steep at 0."""
    steps = np.linspace(0, 1, CURVE_CELLS + 1) ** 2
    values = function(np.repeat(steps[:, None], 3, axis=1)).T.astype(np.float32).clip(0, 1)
    return np.ascontiguousarray(np.stack([values[:, :-1], values[:, 1:]], axis=-1))


def lattice_of(function: ColourFunction) -> Lattice:
    """As fine as the function's curvature needs. It does not depend on the image, so a crop gets the same colours."""
    values = _sampled(function, FEWEST_CELLS)
    excess = _error(values) / TOLERANCE
    if excess > 1:  # The error falls with the square of the step.
        values = _sampled(function, min(MOST_CELLS, 4 * math.ceil(FEWEST_CELLS * math.sqrt(excess) / 4)))
    return _packed(values)


@lru_cache(8)
def nodes(cells: int) -> np.ndarray:
    """(n, 3): the colours at a lattice's nodes, with blue changing fastest."""
    steps = np.linspace(0, 1, cells + 1, dtype=np.float32)
    colours = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1).reshape(-1, 3)
    colours.flags.writeable = False
    return colours


def _sampled(function: ColourFunction, cells: int) -> np.ndarray:
    """(3, red, green, blue)"""
    values = np.ascontiguousarray(function(nodes(cells)).T, np.float32)
    return values.clip(-_MARGIN, 1 + _MARGIN).reshape(3, cells + 1, cells + 1, cells + 1)


def _error(values: np.ndarray) -> float:
    """Half way between two nodes, a line is off by an eighth of the second difference. Clipped values do not count."""
    side = values.shape[1]
    flat = values.reshape(3, -1)
    matters = abs(flat - 0.5) < 0.55
    worst = 0.0
    for step, is_inside in _directions(side):
        middle = np.s_[:, step:-step]
        bend = flat[:, : -2 * step] + flat[:, 2 * step :] - 2 * flat[middle]
        worst = max(worst, float(abs(bend * (matters[middle] & is_inside)).max()))
    return worst / 8


@lru_cache(1)
def _directions(side: int) -> list[tuple[int, np.ndarray]]:
    """For each axis and the diagonal: the step between neighbouring nodes, and which nodes have one on both sides."""
    is_inner = np.indices((side,) * 3).reshape(3, -1) % (side - 1) > 0
    steps = side**2, side, 1, side**2 + side + 1
    return [(step, inner[step:-step]) for step, inner in zip(steps, [*is_inner, is_inner.all(axis=0)], strict=True)]


def _packed(values: np.ndarray) -> Lattice:
    cells = values.shape[1] - 1
    added = values.reshape(3, -1) - nodes(cells).T
    least, most = added.min(axis=1, initial=0), added.max(axis=1, initial=0)
    step = np.maximum(most - least, 1e-12) / (2**FIELD_BITS - 2)
    zero = np.ceil(-least / step)  # A whole number, so that where nothing is added, nothing is.
    fields = (np.rint(added / step[:, None]) + zero[:, None]).astype(np.int32).clip(0, 2**FIELD_BITS - 1)
    packed = fields[0] | fields[1] << FIELD_BITS | fields[2] << 2 * FIELD_BITS
    shifts = 2.0 ** (FIELD_BITS * np.arange(3))
    corners = packed.take(_corner_nodes(cells), mode="wrap")
    return Lattice(corners, np.float32(cells), reach_of(cells), triple(zero * shifts), triple(step / shifts))


@lru_cache(8)
def _corner_nodes(cells: int) -> np.ndarray:
    """(tetrahedra, 4): each one's path from its cell's darkest node to the brightest, one axis at a time."""
    side = cells + 1
    steps = np.array([side**2, side, 1])
    paths = np.array([[0, *steps[list(order)].cumsum()] for order in _AXIS_ORDERS])
    darkest = np.arange(side**3).reshape(side, side, side)[:-1, :-1, :-1]
    return (darkest.reshape(-1, 1, 1) + paths).reshape(-1, 4)

"""Sample a function of colours into a table that the kernel can look up."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uncast.correction import nodes
from uncast.correction.arithmetic import FIELDS
from uncast.correction.nodes import ColourFunction
from uncast.correction.transform import Transform

FEWEST_CELLS, MOST_CELLS = 16, 32
"""Along each side of a lattice. A smooth function gets the fewest, which a small photo can afford."""
TOLERANCE = 0.8 / 255
"""The estimated error above which a lattice is refined. Any error under one code rounds to within one code."""
CURVE_CELLS = 8192
CURVE_REACH = nodes.reach(CURVE_CELLS)

type Triple = tuple[np.float32, np.float32, np.float32]


class Lattice(NamedTuple):
    """What a function adds to each colour, at its nodes. The colour itself is never quantised, so no depth is lost."""

    corners: np.ndarray
    """(tetrahedra, 4) int32, each a node's three channels. A pixel needs one row, which is one read from memory."""
    side: np.float32
    """The number of cells along each axis."""
    reach: np.float32
    scale: Triple
    """What is added to a channel is its field times its scale."""


def _triple(values: np.ndarray) -> Triple:
    first, second, third = values.astype(np.float32)
    return first, second, third


NO_LATTICE = Lattice(np.zeros((0, 4), np.int32), np.float32(0), np.float32(0), _triple(np.zeros(3)))
NO_CURVES = np.zeros((3, 0, 2), np.float32)


def curves_of(function: ColourFunction) -> np.ndarray:
    """(3, cells, 2): each cell's first and last value. Cells are even in the square root, as curves are steep at 0."""
    steps = np.linspace(0, 1, CURVE_CELLS + 1) ** 2
    values = function(np.repeat(steps[:, None], 3, axis=1)).T.astype(np.float32).clip(0, 1)
    return np.ascontiguousarray(np.stack([values[:, :-1], values[:, 1:]], axis=-1))


def lattice_of(transform: Transform) -> Lattice:
    """By default as fine as the function's curvature needs. No image has a say, so a crop gets the same colours."""
    cells = transform.cells
    if cells is None:
        added = transform.sampled(FEWEST_CELLS)
        excess = _error(added) / TOLERANCE
        if excess <= 1:
            return _packed(added, FEWEST_CELLS)
        needed = FEWEST_CELLS * math.sqrt(excess)  # The error falls with the square of the step.
        cells = min(MOST_CELLS, 4 * math.ceil(needed / 4))
    return _packed(transform.sampled(cells), cells)


def _error(added: np.ndarray) -> float:
    """Half way between two nodes, a line is off by an eighth of the second difference. Clipped values do not count."""
    results = added + nodes.colours(FEWEST_CELLS).T
    matters = (results > -0.02) & (results < 1.02)
    worst = 0.0
    for step, is_inside in _directions(FEWEST_CELLS + 1):
        middle = np.s_[:, step:-step]
        bend = added[:, : -2 * step] + added[:, 2 * step :] - 2 * added[middle]
        worst = max(worst, float(abs(bend * (matters[middle] & is_inside)).max()))
    return worst / 8


@lru_cache(1)
def _directions(side: int) -> list[tuple[int, np.ndarray]]:
    """For each axis and the diagonal: the step between neighbouring nodes, and which nodes have one on both sides."""
    is_inner = np.indices((side,) * 3).reshape(3, -1) % (side - 1) > 0
    steps = side**2, side, 1, side**2 + side + 1
    return [(step, inner[step:-step]) for step, inner in zip(steps, [*is_inner, is_inner.all(axis=0)], strict=True)]


def _packed(added: np.ndarray, cells: int) -> Lattice:
    """The fields are signed, so that where nothing is added, a node is 0."""
    packed, scales = np.zeros(added.shape[1]), np.zeros(3)
    for (start, end), channel in sorted(zip(FIELDS, range(3), strict=True)):
        step = max(float(abs(added[channel]).max()), 1e-12) / (2 ** (end - start - 1) - 1)
        # Each field is rounded with the lower ones as its fraction.
        packed += np.rint(added[channel] / step - packed * 2.0**-start) * 2.0**start
        scales[channel] = step / 2 ** (32 - (end - start))
    corners = packed.astype(np.int32).take(nodes.corners(cells), mode="wrap")
    return Lattice(corners, np.float32(cells), nodes.reach(cells), _triple(scales))

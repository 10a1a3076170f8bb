"""The formula for a finished photo: colours and a light in, colours out."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from uncast.colour.curves import SRGB
from uncast.core.illuminant import FAINTEST, Illuminant
from uncast.core.weights import load_weights
from uncast.correction import lattice, nodes
from uncast.correction.rendering import reference_grey

WEIGHTS = Path(__file__).with_name("lattice.npz")


def balanced(colours: np.ndarray, light: Illuminant) -> np.ndarray:
    """(n, 3) stored sRGB from 0 to 1 without the cast of one `light`, which is a mid grey's colour in linear sRGB.

    The result is not clipped, and should be smooth: it is sampled into a table, which grows with its curvature.
    """
    return lattice.applied(_offsets(*light.rgb.tolist()).astype(colours.dtype), colours, np)


def balanced_nodes(cells: int, light: Illuminant) -> np.ndarray:
    """`balanced` at `nodes.colours(cells)`. On a grid the formula is three small matrix products."""
    added = lattice.added_on_grid(_offsets(*light.rgb.tolist()).astype(np.float32), _basis(cells))
    return nodes.colours(cells) + added.reshape(3, -1).T


@lru_cache(8)
def _basis(cells: int) -> np.ndarray:
    return lattice.basis(nodes.steps(cells), np)


@lru_cache(16)
def _offsets(*light: float) -> np.ndarray:
    grey = SRGB.encode(reference_grey(np.maximum(light, FAINTEST)))
    return lattice.offsets(load_weights(WEIGHTS), grey, np)

"""The learned correction for finished photos: a smooth change to stored sRGB values that depends on the light.

A small network turns the light into a lattice of offsets over the colour cube, and Bernstein polynomials blend those.
By construction a neutral light changes nothing, black and white stay put, and a mid grey under the light comes out
neutral. The functions serve NumPy and torch, as `xp`. Colour is the last axis, and any axes before the rest are a batch.
"""

import math
from collections.abc import Mapping
from typing import Any

SIDE = 6
"""Offsets along each edge of the cube."""
HIDDEN = 32
SHAPES = {
    "first": (2, HIDDEN),
    "first_bias": (HIDDEN,),
    "second": (HIDDEN, HIDDEN),
    "second_bias": (HIDDEN,),
    "last": (2 * HIDDEN + 2, SIDE**3 * 3),
}
"""Of the network's weights."""

_BINOMIALS = [math.comb(SIDE - 1, power) for power in range(SIDE)]
_FREE = [0.0] + [1.0] * (SIDE**3 - 2) + [0.0]
"""The first offset is all that moves black, and the last all that moves white."""


def basis(values: Any, xp: Any) -> list[Any]:
    """Each offset's share along one edge, for values from 0 to 1. They crowd towards white, where cameras clip."""
    square = values * values
    place = (values + square * square) / 2
    rising, falling = [xp.ones_like(place)], [xp.ones_like(place)]
    for _ in range(SIDE - 1):
        rising.append(rising[-1] * place)
        falling.append(falling[-1] * (1 - place))
    return [count * up * down for count, up, down in zip(_BINOMIALS, rising, reversed(falling), strict=True)]


def shares(stored: Any, xp: Any) -> Any:
    """(..., SIDE³): how much each offset counts at each colour."""
    edges = xp.stack(basis(stored, xp), -1)
    red, green, blue = edges[..., 0, :], edges[..., 1, :], edges[..., 2, :]
    cube = red[..., :, None, None] * green[..., None, :, None] * blue[..., None, None, :]
    return cube.reshape(*stored.shape[:-1], SIDE**3)


def offsets(weights: Mapping[str, Any], grey: Any, xp: Any) -> Any:
    """(..., SIDE³, 3): the lattice for the light under which mid grey is stored as `grey`."""
    cast = grey[..., ::2] - grey[..., 1:2]
    hidden = xp.tanh(cast @ weights["first"] + weights["first_bias"])
    hidden = xp.tanh(hidden @ weights["second"] + weights["second_bias"])
    terms = xp.concatenate([cast, cast[..., :1] * hidden, cast[..., 1:] * hidden], -1)
    free = xp.asarray(_FREE, dtype=grey.dtype)[:, None]
    lattice = (terms @ weights["last"]).reshape(*grey.shape[:-1], SIDE**3, 3) * free

    # The least change to the lattice that makes the grey exactly neutral.
    at_grey = shares(grey, xp)[..., None] * free
    result = grey + (at_grey * lattice).sum(-2)
    miss = result.mean(-1)[..., None] - result
    return lattice + at_grey * (miss / (at_grey * at_grey).sum(-2))[..., None, :]

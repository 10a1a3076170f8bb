"""The learned correction for finished photos: a smooth change to stored sRGB values that depends on the light.

A small network turns the light into a lattice of offsets over the colour cube, and Bernstein polynomials blend those.
By construction a neutral light changes nothing, black and white stay put, and a mid grey under the light comes out
neutral. The functions serve NumPy and torch, as `xp`. Colour is the last axis, and a batch may come first.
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


def applied(lattice: Any, stored: Any, xp: Any) -> Any:
    """(..., n, 3) stored colours with the offsets of a (..., SIDE³, 3) lattice added."""
    planes = xp.swapaxes(stored, -1, -2)
    red, green, blue = (basis(planes[..., channel, :], xp) for channel in range(3))
    batch, count = stored.shape[:-2], stored.shape[-2]
    faces = (green[..., :, None, :] * blue[..., None, :, :]).reshape(*batch, SIDE**2, count)
    by_red = xp.swapaxes(lattice.reshape(*batch, SIDE, SIDE**2, 3), -1, -2).reshape(*batch, SIDE * 3, SIDE**2) @ faces
    added = (by_red.reshape(*batch, SIDE, 3, count) * red[..., None, :]).sum(-3)
    return xp.swapaxes(planes + added, -1, -2)


def added_on_grid(lattice: Any, shares: Any) -> Any:
    """(3, n, n, n): what `applied` adds to each colour of a grid, given the `basis` of the n steps along its edges."""
    count = shares.shape[1]
    by_blue = lattice.T.reshape(3 * SIDE**2, SIDE) @ shares
    by_green = shares.T @ by_blue.reshape(3 * SIDE, SIDE, count)
    return (shares.T @ by_green.reshape(3, SIDE, count**2)).reshape(3, count, count, count)


def basis(values: Any, xp: Any) -> Any:
    """(..., SIDE, n): each offset's share along one edge, for (..., n) values. They crowd towards white."""
    square = values * values
    place = (values + square * square) / 2
    rest = 1 - place
    rising, falling = [1, place], [1, rest]
    for _ in range(SIDE - 2):
        rising.append(rising[-1] * place)
        falling.append(falling[-1] * rest)
    return xp.stack([count * up * down for count, up, down in zip(_BINOMIALS, rising, falling[::-1], strict=True)], -2)


def offsets(weights: Mapping[str, Any], grey: Any, xp: Any) -> Any:
    """(..., SIDE³, 3): the lattice for the light under which mid grey is stored as `grey`."""
    cast = grey[..., ::2] - grey[..., 1:2]
    hidden = xp.tanh(cast @ weights["first"] + weights["first_bias"])
    hidden = xp.tanh(hidden @ weights["second"] + weights["second_bias"])
    terms = xp.concatenate([cast, cast[..., :1] * hidden, cast[..., 1:] * hidden], -1)
    free = xp.ones((SIDE**3, 1), dtype=grey.dtype)
    free[0] = free[-1] = 0  # The first offset is all that moves black, and the last all that moves white.
    lattice = (terms @ weights["last"]).reshape(*grey.shape[:-1], SIDE**3, 3) * free

    # The least change to the lattice that makes the grey exactly neutral.
    edges = basis(grey, xp)
    cube = edges[..., :, None, None, 0] * edges[..., None, :, None, 1] * edges[..., None, None, :, 2]
    at_grey = cube.reshape(*grey.shape[:-1], SIDE**3, 1) * free
    result = grey + (at_grey * lattice).sum(-2)
    miss = result.mean(-1)[..., None] - result
    return lattice + at_grey * (miss / (at_grey * at_grey).sum(-2))[..., None, :]

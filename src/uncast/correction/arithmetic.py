"""What happens to one pixel, written once for NumPy arrays and for the numbers in Numba's loops.

Constants are float32, so that float32 values get the same operations either way, and give the same bits.
"""

from typing import Any

import numpy as np

type Values = Any
"""A number, or an array of them."""

ZERO, ONE, _SIX = np.float32(0), np.float32(1), np.float32(6)
NEIGHBOURS = (1, 2, 1)
"""The channel that vouches for each clipped one: green, or blue for green."""
EASE = np.float32(0.25)
"""How early an eased gain fades. At 0.25 it has half of its effect at 80% of white."""
TRUSTED, _RAMP = np.float32(0.9), np.float32(1 / 0.08)
"""A linear value is believed up to 0.9, and counts as wholly clipped from 0.98."""
_EVEN, _CROWDED = np.float32(0.625), np.float32(0.375)
FIELDS = ((0, 11), (22, 32), (11, 22))
"""The bits of red, green and blue in a lattice's node. Green, which changes least, has the fewest."""


def between(first: Values, second: Values, share: Values) -> Values:
    return first + (second - first) * share


def clamped(value: Values, top: Values) -> Values:
    return np.minimum(np.maximum(value, ZERO), top)


def eased(value: Values, gain: Values) -> Values:
    """A gain that fades towards white, so that values from 0 to 1 stay there, and stay in order."""
    excess, room = gain - ONE, ONE - value
    fade = room / (room + (EASE + np.maximum(excess, ZERO)) * value)
    return value + excess * value * fade


def easing_gain(value: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The gain with which `eased` takes `value` to `wanted`. Both lie strictly between 0 and 1."""
    return 1 + (wanted - value) * (1 - value + EASE * value) / (value * (1 - np.maximum(value, wanted)))


def highlight_kept(value: Values, scaled: Values, neighbour: Values, scaled_neighbour: Values) -> Values:
    """A clipped channel was really brighter than it reads, so it falls no lower than its neighbour. White stays so."""
    floor = np.minimum(np.maximum(neighbour, scaled_neighbour), value)
    return np.maximum(scaled, np.minimum(floor, clamped((value - TRUSTED) * _RAMP, ONE)))


def mixed(row: Values, red: Values, green: Values, blue: Values) -> Values:
    return row[0] * red + row[1] * green + row[2] * blue


def crowded(value: Values, length: Values) -> Values:
    """Where a value from 0 to 1 lies along a lattice. Nodes crowd towards white, where functions bend to keep it."""
    square = value * value
    fourth = square * square
    return value * (_EVEN * length + _CROWDED * length * (fourth * fourth))


def place(position: Values) -> tuple[Values, Values]:
    """The cell in which a position lies, and how far into it."""
    cell = np.floor(position)
    return cell, position - cell


def tetrahedron(cells: Values, shares: Values, side: Values) -> Values:
    """The index of the tetrahedron that holds a place. Each cell has six, by the order of the three shares."""
    red, green, blue = shares
    first = np.int32(((cells[0] * side + cells[1]) * side + cells[2]) * _SIX)
    ahead_of_red = np.int32(green > red) + np.int32(blue > red)
    return np.uint32(first + 2 * ahead_of_red + np.int32(blue > green))


def corner_weights(red: Values, green: Values, blue: Values) -> tuple[Values, Values, Values, Values]:
    """Of a tetrahedron's corners, from the darkest to the brightest (Kasson et al. 1995)."""
    lesser, greater = np.minimum(red, green), np.maximum(red, green)
    least, most = np.minimum(lesser, blue), np.maximum(greater, blue)
    middle = np.maximum(lesser, np.minimum(greater, blue))
    return ONE - most, most - middle, middle - least, least


def field(node: Values, channel: int) -> Values:
    """A channel of a packed node, shifted to the top. The bits below its own count as its fraction."""
    return np.float32(np.int32(node << (32 - FIELDS[channel][1])))


def blended(corners: Values, weights: Values, channel: int) -> Values:
    """One channel of four packed nodes, interpolated."""
    dark = field(corners[0], channel) * weights[0] + field(corners[1], channel) * weights[1]
    light = field(corners[2], channel) * weights[2] + field(corners[3], channel) * weights[3]
    return dark + light

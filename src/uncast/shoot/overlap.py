"""How the colours of the same things differ between two photos."""

from dataclasses import dataclass

import numpy as np

from uncast.colour.curves import SRGB
from uncast.colour.spaces import SRGB_TO_XYZ
from uncast.core.metrics import angular_error
from uncast.shoot import landmarks
from uncast.shoot.looks import Content

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]) @ SRGB_TO_XYZ
TO_CONES = _BRADFORD / _BRADFORD.sum(axis=1, keepdims=True)
"""From linear sRGB to a space in which a change of balance is near to three gains (Lam 1985). White is 1, 1, 1."""
FROM_CONES = np.linalg.inv(TO_CONES)
WHITE = np.ones(3)

_LEAST_SPOTS, _MOST_SPOTS = 24, 96
_LEAST_CORRELATION = 0.6


@dataclass(frozen=True, eq=False)
class Overlap:
    support: int
    """How many landmarks the photos share."""
    spots: np.ndarray
    """(2, n, 3) in 8-bit sRGB: the same places in each photo."""
    gains: np.ndarray
    """The second's colours over the first's, in cone space."""

    def reversed(self) -> Overlap:
        return Overlap(self.support, self.spots[::-1], 1 / self.gains)


def degrees(gains: np.ndarray) -> float:
    """How far these gains move white."""
    return float(angular_error(gains, WHITE))


def gains_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In cone space, with the middle one at 1, from (n, 3) colours in sRGB from 0 to 1."""
    before, after = (SRGB.decode(colours) @ TO_CONES.T + 1e-4 for colours in (first, second))
    ratios = after / before
    return np.median(ratios / ratios[:, 1:2], axis=0)


def find(first: Content, second: Content) -> Overlap | None:
    motion = landmarks.motion(first.landmarks, second.landmarks)
    if motion is None:
        return None
    spots, unevenness = _same_spots(first.colours, second.colours, motion)
    if len(unevenness) < _LEAST_SPOTS or _correlation(*spots[..., 1]) < _LEAST_CORRELATION:
        return None
    # Mid-tones follow the balance: shadows are noisy, and highlights are squeezed towards white.
    is_mid_tone = (spots[..., 1].min(axis=0) > 40) & (spots.max(axis=(0, 2)) < 240)
    if is_mid_tone.sum() >= _LEAST_SPOTS:
        spots, unevenness = spots[:, is_mid_tone], unevenness[is_mid_tone]
    # Even areas keep their colour where the two photos are not quite in register.
    even = np.sort(np.argsort(unevenness)[: max(_LEAST_SPOTS, len(unevenness) // 2)])
    spots = spots[:, even]
    kept = spots[:, :: 1 + len(even) // _MOST_SPOTS]
    return Overlap(motion.support, np.rint(kept).astype(np.uint8), gains_between(*spots / 255))


def _same_spots(first: np.ndarray, second: np.ndarray, motion: landmarks.Motion) -> tuple[np.ndarray, np.ndarray]:
    """(2, n, 3): the colours of the places that both pictures show. (n,): how much the second varies at each."""
    rows, columns = np.indices(first.shape[:2]).reshape(2, -1)
    places = (columns + 0.5 + 1j * (rows + 0.5)) / max(first.shape[:2])
    places = (motion.scale * places + motion.shift) * max(second.shape[:2]) - (0.5 + 0.5j)
    x, y = places.real, places.imag
    inside = (x >= 0) & (y >= 0) & (x < second.shape[1] - 1) & (y < second.shape[0] - 1)
    left, top = x[inside].astype(int), y[inside].astype(int)
    across, down = x[inside] - left, y[inside] - top
    corners = second[[top, top, top + 1, top + 1], [left, left + 1, left, left + 1]].astype(np.float32)
    shares = np.array([(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across])
    there = np.einsum("kn,knc->nc", shares, corners)
    return np.stack([first.reshape(-1, 3)[inside], there]), np.ptp(corners, axis=0).sum(axis=1)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / np.sqrt((first @ first) * (second @ second) + 1e-12))

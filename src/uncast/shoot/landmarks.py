"""Find where two photos show the same things, whatever their framing, exposure and white balance.

Corners (Shi and Tomasi 1994) are taken at several scales, each with the pattern of brightness around it. Patterns
that agree propose a shift, turn and zoom, and the one that most others bear out is kept (Fischler and Bolles 1981).
Places are complex numbers, in lengths of the photo's longer side, so such a motion is `scale * place + shift`.
"""

from dataclasses import dataclass

import numpy as np

from uncast.core import resampling

SIDE = 256
"""The length in pixels at which a photo is searched."""
_LEVELS = {1.0: 60, 0.8: 45, 0.64: 35, 0.51: 25, 0.41: 18}
"""How many corners to keep at each scale."""
_PATCH = np.arange(-6, 7, 2)
_WEAKEST_CORNER = 0.5
"""In squared 8-bit codes a pixel. Anything fainter is noise."""
_LEAST_LIKENESS = 0.75
_PROPOSERS = 14
_TOLERANCE = 0.018
_LEAST_AGREEING = 8
_MOST_ZOOM, _MOST_TURN = 2.6, np.radians(20)


@dataclass(frozen=True, eq=False)
class Landmarks:
    places: np.ndarray
    """(n,) complex."""
    patterns: np.ndarray
    """(n, 49) int8, each of length 127."""


@dataclass(frozen=True)
class Motion:
    scale: complex
    shift: complex
    support: int
    """How many landmarks bear it out."""


def find(brightness: np.ndarray) -> Landmarks:
    """Of an (H, W) picture in 8-bit codes."""
    height, width = brightness.shape
    places, patterns = [np.empty(0, np.complex64)], [np.empty((0, _PATCH.size**2), np.float32)]
    for scale, count in _LEVELS.items():
        size = round(height * scale), round(width * scale)
        if min(size) < 4 * _PATCH.max():
            break
        level = resampling.gaussian(resampling.resize(brightness, *size), 1.0, 2)
        rows, columns = _corners(level, count)
        patches = level[rows[:, None, None] + _PATCH[:, None], columns[:, None, None] + _PATCH]
        patterns.append(patches.reshape(-1, _PATCH.size**2))
        places.append((columns + 0.5 + 1j * (rows + 0.5)) / max(size))
    centred = np.concatenate(patterns)
    centred -= centred.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
    return Landmarks(np.concatenate(places).astype(np.complex64), np.rint(127 * centred / lengths).astype(np.int8))


def _corners(level: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the strongest, far enough from the edge to have a whole patch."""
    down, across = np.gradient(level)
    a, b, c = (resampling.gaussian(product, 1.5, 3) for product in (down * down, down * across, across * across))
    strength = (a + c) / 2 - np.sqrt(((a - c) / 2) ** 2 + b * b)  # The structure tensor's smaller eigenvalue.
    nearby = np.maximum(np.maximum(strength[:-2], strength[1:-1]), strength[2:])
    nearby = np.maximum(np.maximum(nearby[:, :-2], nearby[:, 1:-1]), nearby[:, 2:])
    edge = _PATCH.max()
    inner, nearby = strength[edge:-edge, edge:-edge], nearby[edge - 1 : 1 - edge, edge - 1 : 1 - edge]
    rows, columns = np.nonzero((inner >= nearby) & (inner > _WEAKEST_CORNER))
    best = np.argsort(-inner[rows, columns])[:count]
    return rows[best] + edge, columns[best] + edge


def motion(first: Landmarks, second: Landmarks) -> Motion | None:
    """What carries places in the first photo to those in the second, if they overlap."""
    if min(len(first.places), len(second.places)) < _LEAST_AGREEING:
        return None
    likeness = first.patterns.astype(np.float32) @ second.patterns.astype(np.float32).T / 127**2
    partners, best = likeness.argmax(axis=1), likeness.max(axis=1)
    (mutual,) = np.nonzero((best >= likeness.max(axis=0)[partners]) & (best > _LEAST_LIKENESS))
    if len(mutual) < _LEAST_AGREEING:
        return None
    mutual = mutual[np.argsort(-best[mutual])]
    here, there = first.places[mutual], second.places[partners[mutual]]
    agreeing = _largest_agreement(here, there)
    if agreeing.sum() < _LEAST_AGREEING:
        return None
    here, there = here[agreeing], there[agreeing]
    from_centre = here - here.mean()
    scale = np.vdot(from_centre, there - there.mean()) / np.vdot(from_centre, from_centre)
    return Motion(complex(scale), complex(there.mean() - scale * here.mean()), len(here))


def _largest_agreement(here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """Which matches follow the best of the motions that pairs of the likest matches propose."""
    proposers = np.arange(min(_PROPOSERS, len(here)))
    one, other = np.nonzero(abs(here[proposers, None] - here[proposers]) > 4 * _TOLERANCE)
    scales = (there[one] - there[other]) / (here[one] - here[other])
    zooms = abs(scales)
    plausible = (one < other) & (zooms < _MOST_ZOOM) & (zooms > 1 / _MOST_ZOOM) & (abs(np.angle(scales)) < _MOST_TURN)
    if not plausible.any():
        return np.zeros(len(here), bool)
    scales, one = scales[plausible, None], one[plausible, None]
    follows = abs(scales * (here - here[one]) + there[one] - there) < _TOLERANCE
    return follows[follows.sum(axis=1).argmax()]

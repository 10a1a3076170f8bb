"""Find the lights whose removal makes known greys neutral, by trying the correction rather than knowing its formula."""

from collections.abc import Callable

import numpy as np

NEUTRAL_WITHIN = 0.1 / 255
_NUDGE = 0.01
_STEPS = 12
_PACES = 1, 0.3, 0.1


def tints(colours: np.ndarray) -> np.ndarray:
    """(n, 2): red and blue, less green."""
    return colours[:, ::2] - colours[:, 1:2]


def neutralising_lights(corrected: Callable[[np.ndarray], np.ndarray], greys: np.ndarray, reach: float) -> np.ndarray:
    """(n, 3) lights, given `greys` in linear RGB and a function from lights to the greys' corrected stored values.

    Newton's method, on the logarithms of red and blue over green. Where no light will do, as near white, the result
    is the best one whose cast is at most about `reach` times the grey's own.
    """

    def lights_at(place: np.ndarray) -> np.ndarray:
        return np.exp(np.insert(place, 1, 0, axis=1))

    def tints_at(place: np.ndarray) -> np.ndarray:
        return tints(corrected(lights_at(place)))

    place = tints(np.log(greys.clip(1e-3 * greys.max(axis=1, keepdims=True))))
    limit = 0.05 + reach * abs(place).max(axis=1, keepdims=True)
    nudges = _NUDGE * np.eye(place.size).reshape(-1, *place.shape)
    tint = tints_at(place)
    for _ in range(_STEPS):
        if abs(tint).max() < NEUTRAL_WITHIN:
            break
        slopes = np.column_stack([(tints_at(place + nudge) - tint).ravel() / _NUDGE for nudge in nudges])
        step = np.linalg.lstsq(slopes, tint.ravel(), 1e-3)[0].reshape(place.shape)
        step /= max(1, abs(step).max())
        tries = ((place - pace * step).clip(-limit, limit) for pace in _PACES)
        better = next((tried for tried in tries if np.linalg.norm(tints_at(tried)) < np.linalg.norm(tint)), None)
        if better is None:
            break
        place, tint = better, tints_at(better)
    return lights_at(place)

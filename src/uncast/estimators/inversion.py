"""Find the lights whose removal makes known greys neutral, by trying the correction rather than knowing its formula."""

from collections.abc import Callable

import numpy as np

NEUTRAL_WITHIN = 0.1 / 255
_NUDGE = 0.01
_STEPS = 20


def tints(colours: np.ndarray) -> np.ndarray:
    """(n, 2): red and blue, less green."""
    return colours[:, ::2] - colours[:, 1:2]


def neutralising_lights(corrected: Callable[[np.ndarray], np.ndarray], greys: np.ndarray) -> np.ndarray:
    """(n, 3) lights, given `greys` in linear RGB and a function from lights to the greys' corrected stored values.

    Newton's method, on the logarithms of red and blue over green. Each grey is taken to depend on its own light. Where
    no light will do, as near white, the result is the best one that is not far beyond the grey's own colour.
    """

    def lights_at(place: np.ndarray) -> np.ndarray:
        return np.exp(np.insert(place, 1, 0, axis=1))

    def tints_at(place: np.ndarray) -> np.ndarray:
        return tints(corrected(lights_at(place)))

    place = tints(np.log(greys.clip(1e-3 * greys.max(axis=1, keepdims=True))))
    limit = 0.2 + 3 * abs(place).max(axis=1, keepdims=True)
    tint, pace = tints_at(place), np.ones((len(greys), 1))
    for _ in range(_STEPS):
        if abs(tint).max() < NEUTRAL_WITHIN or pace.max() < 0.01:
            break
        slopes = np.stack([(tints_at(place + nudge) - tint) / _NUDGE for nudge in _NUDGE * np.eye(2)], axis=-1)
        step = (np.linalg.pinv(slopes, 1e-3) @ tint[..., None])[..., 0]
        tried = (place - pace * step.clip(-1, 1)).clip(-limit, limit)
        is_better = (tints_at(tried) ** 2).sum(axis=1, keepdims=True) < (tint**2).sum(axis=1, keepdims=True)
        place, pace = np.where(is_better, tried, place), np.where(is_better, 1, pace / 3)
        tint = tints_at(place)
    return lights_at(place)

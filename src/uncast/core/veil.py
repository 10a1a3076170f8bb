"""A veil: what water or fading does to a photo besides colouring its light.

It is a (4, 3) array that describes each channel's stored values, on sRGB's curve and in the photo's own primaries. The
rows are the black, the white, the power that undoes the bend between them, and the share that is lost for good and has
to be taken from green (Ancuti et al. 2018). The formulas serve NumPy and torch.
"""

from typing import Any

import numpy as np

CLEAR = np.array([[0.0] * 3, [1.0] * 3, [1.0] * 3, [0.0] * 3])
_TOE = 0.02
"""Keeps the power from making the shadows infinitely steep."""


def is_valid(veil: np.ndarray) -> bool:
    if veil.shape != CLEAR.shape or not np.isfinite(veil).all():
        return False
    black, white, power, lost = veil
    return bool(((black < white) & (power > 0) & (lost >= 0) & (lost <= 1)).all())


def thinned(veil: np.ndarray, share: float) -> np.ndarray:
    return CLEAR + share * (veil - CLEAR)


def stretched(stored: Any, veil: Any) -> Any:
    """The first step of its removal, which acts on each channel alone. Above white it goes on rising."""
    black, white, power = veil[..., 0, :], veil[..., 1, :], veil[..., 2, :]
    fraction = ((stored - black) / (white - black)).clip(0, None)
    return ((fraction + _TOE) ** power - _TOE**power) / ((1 + _TOE) ** power - _TOE**power)


def refilled(stored: Any, veil: Any) -> Any:
    """The second step."""
    return stored + veil[..., 3, :] * (stored[..., 1:2] - stored)


def unveiled(stored: Any, veil: Any) -> Any:
    return refilled(stretched(stored, veil).clip(0, 1), veil)

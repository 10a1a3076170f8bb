"""Tell photos that have no colours of their own, and so no cast to find."""

import numpy as np

BROWNEST = 0.3
"""The most by which red exceeds blue in a toned print, on average, in square roots of linear values."""
STRAY = 0.009
"""How far a toned print's colours lie from one curve, through noise. A real scene's lie further."""
WIDE_RANGE = 0.1
"""The least spread of tones in a print. A grey card under a lamp has one hue too, but hardly any range."""


def is_monochrome(pixels: np.ndarray) -> bool:
    """Whether a small linear picture is one flat colour, black and white, or sepia."""
    red, green, blue = pixels.transpose(2, 0, 1)
    if np.ptp(green) < 1e-4:
        return True
    is_black_and_white = (np.maximum(abs(red - green), abs(blue - green)) < 0.01 * green + 1e-4).all()
    return bool(is_black_and_white) or _is_sepia(pixels[::2, ::2].reshape(-1, 3))


def _is_sepia(colours: np.ndarray) -> bool:
    """Whether each colour is a brown that follows from its brightness alone."""
    red, green, blue = np.sqrt(colours[colours[:, 1] > 0]).T
    if len(green) < 100 or (blue > red + 0.02).any() or (red - blue).mean() > BROWNEST or green.std() < WIDE_RANGE:
        return False
    tones = np.vander(green, 4)
    tints = np.column_stack([red - green, blue - green])
    strays = tints - tones @ np.linalg.lstsq(tones, tints)[0]
    return bool(strays.std() < STRAY)

"""A generic camera's rendering, undone so that a finished photo can be balanced as the camera would have done it.

A camera multiplies sensor RGB by its gains, then widens the colours with a matrix and compresses highlights with a
tone curve. Gains applied after those two steps leave highlights tinted and cannot refill a channel that the matrix
drove to zero. The *working space* undoes both.

The functions use operators alone, so they serve NumPy and torch. Colour is the last axis.
"""

from typing import Any

import numpy as np

from uncast.colour.spaces import LUMINANCE

SHOULDER = 2.5
MID_GREY = 0.25
"""The linear level at which a finished photo's light is stated; the tone curve makes brighter greys paler."""

BRIGHTEST_GREY = 0.85

SENSOR_LIKE = np.array([[0.72, 0.28, 0.0], [0.0, 1.0, 0.0], [0.0, 0.15, 0.85]])
"""Linear sRGB to working primaries. As on a sensor, red and blue each take in some green."""


def tone[Array: Any](scene: Array, shoulder: Any = SHOULDER) -> Array:
    """Compress highlights, keeping 0 and 1 in place (Schlick 1994)."""
    return scene * (1 + shoulder) / (1 + shoulder * scene)


def untone[Array: Any](display: Array, shoulder: Any = SHOULDER) -> Array:
    """The inverse of `tone`."""
    return display / (1 + shoulder - shoulder * display)


def through[Array: Any](matrix: np.ndarray, rgb: Array) -> Array:
    """`matrix` applied to each colour."""
    return rgb @ (matrix.T if isinstance(rgb, np.ndarray) else rgb.new_tensor(matrix.T))


def at_luminance[Array: Any](rgb: Array, level: float) -> Array:
    return rgb * level / through(LUMINANCE[None], rgb)


def reference_grey[Array: Any](light: Array) -> Array:
    """Mid grey under a finished photo's `light`, or a darker grey where a channel would come near clipping."""
    grey = at_luminance(light, MID_GREY)
    return grey / (1 + ((grey / BRIGHTEST_GREY) ** 8).sum(-1)[..., None]) ** (1 / 8)


def light_to_working[Array: Any](light: Array, primaries: np.ndarray = SENSOR_LIKE) -> Array:
    """Mid grey under a finished photo's `light`, in the working space."""
    grey = at_luminance(light, MID_GREY)
    # Past white the curve goes on as a straight line: its inverse has a pole there.
    return through(primaries, grey / (1 + SHOULDER - SHOULDER * grey.clip(None, 1)))


def light_from_working[Array: Any](working: Array) -> Array:
    """The inverse of `light_to_working` for sRGB, up to scale, kept inside the gamut."""
    scene = through(np.linalg.inv(SENSOR_LIKE), working / working.sum(-1)[..., None]).clip(1e-3, None)
    grey = scene
    for _ in range(4):  # Finds the exposure at which the rendered grey is mid grey.
        scene = scene * MID_GREY / through(LUMINANCE[None], grey)
        grey = scene * (1 + SHOULDER) / (1 + SHOULDER * scene.clip(None, 1))
    return grey

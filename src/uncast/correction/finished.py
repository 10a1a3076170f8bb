"""The formula for a finished photo: colours and a light in, colours out.

It undoes a generic camera's tone curve and part of its matrix, divides the light out, and puts both back.
"""

import numpy as np

from uncast.colour.curves import SRGB
from uncast.core.illuminant import Illuminant
from uncast.correction import arithmetic, rendering

MOST_GAIN = 16.0
_TRUSTED, _CLIPPED = 0.815, 0.987
"""The stored values up to which a channel is believed, and from which it counts as clipped."""


def balanced(colours: np.ndarray, light: Illuminant) -> np.ndarray:
    """(n, 3) stored sRGB from 0 to 1 without the cast of one `light`, which is a mid grey's colour in linear sRGB.

    The result is not clipped, and should be smooth: it is sampled into a table, which grows with its curvature.
    """
    from_working = np.linalg.inv(rendering.SENSOR_LIKE)
    working_light = rendering.light_to_working(light.rgb).clip(1e-6)
    exposure = rendering.SENSOR_GREEN @ from_working @ working_light
    gains = (exposure / working_light).clip(1 / MOST_GAIN, MOST_GAIN)
    matrix = from_working * gains @ rendering.SENSOR_LIKE
    scene = rendering.untone(SRGB.decode(colours)) @ matrix.T.astype(colours.dtype)
    result = np.sign(scene) * SRGB.encode(rendering.tone(abs(scene)))
    neighbours = np.maximum(colours, result)[:, arithmetic.NEIGHBOURS]
    floor = np.minimum(np.minimum(neighbours, colours), (colours - _TRUSTED) / (_CLIPPED - _TRUSTED))
    return np.maximum(result, floor)

"""Linear and sensor data: exact von Kries gains, and for a camera RAW its development."""

import numpy as np

from uncast.colour import temperature
from uncast.colour.camera import Camera
from uncast.colour.curves import LINEAR
from uncast.colour.spaces import ColourSpace
from uncast.core.edit import Edit
from uncast.core.illuminant import FAINTEST, Illuminant
from uncast.correction.development import development
from uncast.correction.transform import Transform, simplest

MOST_GAIN = 16.0
OVERSHOOT = 1.25
"""Floats that peak below this are a clipped picture with some ringing, so their whites are still kept white."""


def luminance_keeping_gains(space: ColourSpace, cells: np.ndarray, edit: Edit) -> np.ndarray:
    """For (..., 3) lights in a display space. A grey under each keeps its luminance."""
    assert space.to_srgb is not None
    white = np.linalg.solve(space.to_srgb, temperature.warmed_white(edit.warmth))
    cells = cells / (cells @ space.luminance.astype(cells.dtype)).clip(FAINTEST)[..., None]
    return _limited(white / (white @ space.luminance) / cells**edit.strength)


def for_linear(space: ColourSpace, light: Illuminant, edit: Edit) -> Transform:
    """For linear light in known primaries. Floats that go above 1 are not clipped."""
    gains = luminance_keeping_gains(space, light.map.clip(FAINTEST), edit)
    return _exact(space, gains)


def for_sensor(space: ColourSpace, light: Illuminant, edit: Edit) -> Transform:
    """Green is left as it is. Strength counts from the camera's own balance, or else from daylight."""
    matrix, _ = development(space.camera or Camera(), light.rgb.clip(FAINTEST))
    white = np.linalg.solve(matrix, temperature.warmed_white(edit.warmth)).clip(FAINTEST)
    start = space.no_cast.clip(FAINTEST)
    cells, start, white = (rgb / rgb[..., 1:2] for rgb in (light.map.clip(FAINTEST), start, white))
    gains = _limited(white / start ** (1 - edit.strength) / cells**edit.strength)
    if space.camera is None:
        return _exact(space, gains)
    removed = start ** (1 - edit.strength) * light.rgb.clip(FAINTEST) ** edit.strength
    matrix, curve = development(space.camera, removed)
    return Transform(gains, keeps_highlights=True, matrix=matrix, curves=curve.encode)


def _limited(gains: np.ndarray) -> np.ndarray:
    return gains.clip(1 / MOST_GAIN, MOST_GAIN).astype(np.float32)


def _exact(space: ColourSpace, gains: np.ndarray) -> Transform:
    simple = simplest(gains)
    if simple is None:
        return Transform()
    return Transform(
        simple,
        keeps_highlights=space.peak < OVERSHOOT,
        ceiling=space.peak * MOST_GAIN if space.is_hdr else 1,
        curves=None if space.curve == LINEAR else space.curve.encode,
    )

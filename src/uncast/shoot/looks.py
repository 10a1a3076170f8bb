"""The few kilobytes that are kept of each photo in order to compare it with the others."""

from dataclasses import dataclass, field

import numpy as np

from uncast import api
from uncast.core import resampling
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.core.metrics import delta_e, lab
from uncast.shoot import landmarks, pictures
from uncast.shoot.capture import Capture, capture_in

SWATCH_SIDE = 24
_COLOURS_SIDE = 48
_BINS = 8


@dataclass(frozen=True, eq=False)
class Content:
    """What a photo shows, with the balance that its camera gave it."""

    landmarks: landmarks.Landmarks
    colours: np.ndarray
    """A tiny upright copy in 8-bit sRGB."""
    palette: np.ndarray
    """The square root of a histogram of its colours. The dot product of two says how alike they are, up to 1."""


@dataclass(frozen=True, eq=False)
class Look:
    light: Illuminant
    swatch: Image
    """A tiny copy that can be corrected as the photo would be."""
    capture: Capture = field(default_factory=Capture)
    content: Content | None = None
    measured: Illuminant | None = None
    """The light on a chart in the photo. It outweighs any estimate."""

    @property
    def trust(self) -> float:
        """How much `light` counts beside those of other photos."""
        return 1.0 if self.light.confidence is None else self.light.confidence


def look(image: Image, light: Illuminant, compared: bool = True) -> Look:
    """Without `compared`, there is only enough for `move`."""
    if not compared:
        return Look(light, pictures.reduced(image, SWATCH_SIDE))
    small = pictures.reduced(image, landmarks.SIDE)
    return Look(light, pictures.reduced(small, SWATCH_SIDE), capture_in(image.metadata.exif), _content(small))


def move(look: Look, light: Illuminant, edit: Edit) -> float:
    """How far `light` and the edit's controls take a photo from how its camera balanced it, as mean CIEDE2000."""
    before = pictures.linear_srgb(pictures.as_taken(look.swatch))
    after = pictures.linear_srgb(api.correct_image(look.swatch, edit, light))
    return float(delta_e(lab(before), lab(after)).mean())


def _content(small: Image) -> Content:
    linear = pictures.linear_srgb(pictures.as_taken(small))
    height, width = linear.shape[:2]
    scale = min(1, _COLOURS_SIDE / max(height, width))
    tiny = resampling.resize(linear, max(1, round(height * scale)), max(1, round(width * scale)))
    brightness = 255 * np.sqrt(linear[..., 1])
    return Content(landmarks.find(brightness), pictures.as_codes(tiny), _palette(tiny))


def _palette(linear: np.ndarray) -> np.ndarray:
    """Over red and blue against green, which exposure leaves alone. Bins are narrowest near grey."""
    red, green, blue = np.log(linear.reshape(-1, 3).T + 0.005)
    places = (np.tanh([red - green, blue - green]) + 1) / 2 * (_BINS - 1)
    reds, blues = (1 - abs(places[..., None] - np.arange(_BINS))).clip(0)
    return np.sqrt(reds.T @ blues / len(green)).astype(np.float32).ravel()

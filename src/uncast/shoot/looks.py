"""The few kilobytes that are kept of each photo in order to compare it with the others."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from uncast import api
from uncast.core import resampling
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.core.metrics import delta_e, lab
from uncast.io.containers import directories
from uncast.shoot import landmarks, pictures

SWATCH_SIDE = 24
_COLOURS_SIDE = 48
_BINS = 8
_MODEL, _TAKEN, _TAKEN_FRACTION, _SERIAL = 0x0110, 0x9003, 0x9291, 0xA431
_SHUTTER, _APERTURE, _ISO = 0x829A, 0x829D, 0x8827


@dataclass(frozen=True)
class Capture:
    """What the camera recorded."""

    time: float | None = None
    """Seconds, by the camera's own clock."""
    model: bytes = b""
    serial: bytes = b""
    brightness: float | None = None
    """The exposure value at ISO 100, in stops."""

    def same_camera(self, other: Capture) -> bool:
        return self.model == other.model and (self.serial == other.serial or not (self.serial and other.serial))

    def seconds_from(self, other: Capture) -> float | None:
        return None if self.time is None or other.time is None else abs(self.time - other.time)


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
    capture: Capture = Capture()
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
    return Look(light, pictures.reduced(small, SWATCH_SIDE), _capture(image.metadata.exif), _content(small))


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


def _capture(exif: bytes) -> Capture:
    first = directories.parse(exif)
    details = first.child(directories.EXIF)
    time = brightness = None
    with suppress(ValueError):  # A camera whose clock was never set writes blanks or zeros.
        taken = datetime.strptime(_text(details, _TAKEN).decode(), "%Y:%m:%d %H:%M:%S")
        time = taken.replace(tzinfo=UTC).timestamp()
        time += float(b"0." + _text(details, _TAKEN_FRACTION))
    with suppress(ValueError, ZeroDivisionError):
        exposure = _ratio(details, _SHUTTER) * details.number(_ISO) / 100
        brightness = math.log2(_ratio(details, _APERTURE) ** 2 / exposure)
    return Capture(time, _text(first, _MODEL), _text(details, _SERIAL), brightness)


def _text(directory: directories.Directory, code: int) -> bytes:
    return directory.value(code).strip(b"\0 ")


def _ratio(directory: directories.Directory, code: int) -> float:
    numerator, denominator = np.frombuffer(directory.value(code), f"{directory.order}u4").tolist()
    return numerator / denominator

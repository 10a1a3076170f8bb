"""Divide a light out of an image: von Kries scaling in linear light, in the space that suits the encoding."""

from dataclasses import dataclass, replace

import numpy as np

from uncast.colour import temperature
from uncast.colour.spaces import IDENTITY, LUMINANCE, SRGB
from uncast.core.illuminant import FAINTEST, Illuminant
from uncast.core.image import Image, Levels
from uncast.correction import rendering
from uncast.correction.coding import Coding
from uncast.correction.kernel import Transform
from uncast.errors import UncastError, UsageError

MOST_GAIN = 16.0


@dataclass(frozen=True)
class _WithContrast:
    """sRGB's curve after a power that deepens the shadows. Without it a rendered RAW looks veiled."""

    power: float = 1.3

    def decode(self, value: np.ndarray) -> np.ndarray:
        return SRGB.decode(value) ** (1 / self.power)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return SRGB.encode(linear**self.power)


def check_controls(strength: float, warmth: float) -> None:
    if not 0 <= strength <= 2:
        raise UsageError(f"strength must be from 0 to 2, not {strength:g}")
    if not -130 <= warmth <= 130:
        raise UsageError(f"warmth must be from -130 to 130 mireds, not {warmth:g}")


def apply(image: Image, light: Illuminant, strength: float = 1.0, warmth: float = 0.0) -> Image:
    """A new image without `light`'s cast. A camera RAW comes out rendered, as 16-bit sRGB.

    A grey under the light comes out neutral, with its exposure kept. A neutral light changes no bit.
    """
    check_controls(strength, warmth)
    if image.is_grey:
        return image
    plan = transform(image, light, strength, warmth)
    if image.metadata.format == "raw":
        return Image(plan.run(image.pixels), metadata=replace(image.metadata, format=""))
    if not plan.is_identity:
        return replace(image, pixels=plan.run(image.pixels))
    return replace(image, pixels=np.nan_to_num(image.pixels, posinf=image.levels.white, neginf=image.black))


def transform(image: Image, light: Illuminant, strength: float = 1.0, warmth: float = 0.0) -> Transform:
    """What `apply` does to the pixels."""
    _check_fits(image, light)
    to_srgb = image.to_srgb
    cells = light.in_space(to_srgb).map.clip(FAINTEST)
    white = temperature.warmed_white(warmth)
    source = Coding(image.levels, image.pixels.dtype, toned=image.encoding == "srgb")
    target, before, after, start = source, IDENTITY, IDENTITY, np.ones(3)
    if image.encoding == "raw":
        daylight = start if to_srgb is None else np.linalg.solve(to_srgb, start)
        # Balanced sensor RGB to sRGB. For a sensor that is not known, a typical one stands in.
        matrix = np.linalg.inv(rendering.SENSOR_LIKE) if to_srgb is None else to_srgb * daylight
        cells, start, white = (
            rgb / rgb[..., 1:2]
            for rgb in (cells, daylight if image.as_shot is None else image.as_shot, np.linalg.solve(matrix, white))
        )
        if image.metadata.format == "raw":
            target, after = Coding(Levels(0, 65535, _WithContrast()), np.dtype(np.uint16), toned=True), matrix
    else:
        assert to_srgb is not None
        white = np.linalg.solve(to_srgb, white)
        if image.encoding == "linear":
            cells, white = (rgb / (rgb @ (LUMINANCE @ to_srgb))[..., None] for rgb in (cells, white))
        else:
            before = rendering.SENSOR_LIKE @ to_srgb
            after = np.linalg.inv(before)
            cells, white = (rendering.light_to_working(rgb, before).clip(1e-6) for rgb in (cells, white))
            exposure = rendering.SENSOR_GREEN @ np.linalg.inv(rendering.SENSOR_LIKE)
            cells, white = (rgb / (rgb @ exposure)[..., None] for rgb in (cells, white))
    gains = (white / start ** (1 - strength)).astype(np.float32) / (cells if strength == 1 else cells**strength)
    return Transform(source, before, gains.clip(1 / MOST_GAIN, MOST_GAIN).astype(np.float32), after, target)


def _check_fits(image: Image, light: Illuminant) -> None:
    """A RAW's light is the scene's; a finished photo's is only what its camera left behind."""
    if light.encoding == "raw" and image.encoding == "srgb":
        raise UncastError("the light was measured in sensor RGB, but a finished photo has been balanced once already")
    if light.encoding == "srgb" and image.encoding == "raw":
        raise UncastError("the light is the cast left in a finished photo, which does not tell the light on a sensor")
    if light.to_srgb is not None and image.to_srgb is None and light.encoding != "raw":
        raise UncastError("this sensor's colour matrix is not known, so only a light in sensor RGB can be applied")

"""Small copies of photos, to compare and to show."""

from dataclasses import replace

import numpy as np

from uncast import api
from uncast.colour.curves import SRGB
from uncast.colour.tone_mapping import as_srgb
from uncast.core import resampling
from uncast.core.edit import Edit
from uncast.core.illuminant import NEUTRAL
from uncast.core.image import Image, grey_as_rgb, upright

_SAMPLES_PER_SIDE = 3
"""How many of a large photo's pixels are averaged along each side of a new one."""


def reduced(image: Image, side: int) -> Image:
    """At most `side` pixels long, with only as much metadata as it takes to correct and show it."""
    height, width = image.pixels.shape[:2]
    scale = min(1, side / max(height, width))
    step = max(1, int(1 / scale / _SAMPLES_PER_SIDE))
    samples = image.pixels[min(step // 2, height - 1) :: step, min(step // 2, width - 1) :: step]
    means = resampling.resize(np.nan_to_num(samples), max(1, round(height * scale)), max(1, round(width * scale)))
    pixels = (means if samples.dtype.kind == "f" else np.rint(means)).astype(samples.dtype)
    native = image.metadata.native if image.metadata.format == "raw" else None
    metadata = replace(image.metadata, exif=b"", icc=b"", xmp=b"", iptc=b"", native=native)
    pixels = grey_as_rgb(pixels[..., 0]) if image.is_grey else pixels
    return replace(image, pixels=pixels, alpha=None, frames=(), metadata=metadata)


def as_taken(image: Image) -> Image:
    """Sensor RGB has no look until it is balanced: give it the camera's balance."""
    return api.correct_image(image, Edit(strength=0), NEUTRAL) if image.encoding == "raw" else image


def linear_srgb(image: Image) -> np.ndarray:
    """(H, W, 3) from 0 to 1, upright, as an ordinary screen shows it."""
    linear = image.levels.decode(image.pixels)
    shown = linear if image.encoding == "raw" else as_srgb(linear, image.space)
    return upright(shown.clip(0, 1), image.metadata.orientation)


def as_codes(linear: np.ndarray) -> np.ndarray:
    """Linear sRGB in eight bits."""
    return np.rint(SRGB.encode(linear) * 255).astype(np.uint8)

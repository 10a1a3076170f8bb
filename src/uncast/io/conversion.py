"""Bring pixels to the depth, the range and the layout that a format can hold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from uncast.colour.curves import LINEAR, SRGB
from uncast.colour.tone_mapping import as_srgb
from uncast.core.bands import for_bands
from uncast.core.image import Image, grey_as_rgb, join_channels, upright


def depth(image: Image) -> int:
    """Bits per sample, with 32 for floats."""
    return 32 if image.pixels.dtype.kind == "f" else int(image.levels.white).bit_length()


def at_depth(image: Image, bits: int) -> Image:
    """The image with integer samples that fill so many bits."""
    levels = image.levels
    if (image.pixels.dtype, levels.black, levels.white) == (_dtype(bits), 0, 2**bits - 1):
        return image
    if image.encoding == "linear" and levels.curve == LINEAR and bits < min(16, depth(image)):
        # So few linear bits would band in the shadows.
        curved = _recoded(image, bits, lambda codes: SRGB.encode(levels.decode(codes)))
        return replace(curved, encoding="srgb", curve=None, metadata=replace(image.metadata, icc=b""))
    return _recoded(image, bits, levels.fractions)


def in_srgb(image: Image, bits: int) -> Image:
    """The image as an ordinary display shows it: in plain sRGB, and tone-mapped if it is HDR."""
    levels, space = image.levels, image.space
    shown = _recoded(image, bits, lambda codes: SRGB.encode(as_srgb(levels.decode(codes), space)))
    metadata = replace(image.metadata, icc=b"", light_levels=None, mastering=b"")
    return replace(shown, encoding="srgb", curve=None, matrix=None, metadata=metadata)


def turned_upright(image: Image) -> Image:
    turn = image.metadata.orientation
    alpha = None if image.alpha is None else upright(image.alpha, turn)
    metadata = replace(image.metadata, orientation=1)
    return replace(image, pixels=upright(image.pixels, turn), alpha=alpha, metadata=metadata)


def integer_samples(image: Image, bits: int) -> np.ndarray:
    """Contiguous grey or RGB, with any alpha."""
    return np.ascontiguousarray(join_channels(at_depth(image, bits)))


def times_alpha(colour: np.ndarray, alpha: np.ndarray, white: float, power: int) -> np.ndarray:
    """Multiplied by alpha or, with a `power` of -1, divided by it."""
    out = np.empty(colour.shape, colour.dtype)

    def scale(rows: slice) -> None:
        share = alpha[rows, :, None] / np.float32(1 if alpha.dtype.kind == "f" else white)
        values = colour[rows] * np.power(share, power, out=np.zeros_like(share), where=share > 0)
        out[rows] = values if colour.dtype.kind == "f" else np.rint(values).clip(0, white)

    for_bands(scale, *colour.shape[:2])
    return out


def _dtype(bits: int) -> type:
    return np.uint8 if bits <= 8 else np.uint16


def _recoded(image: Image, bits: int, fractions: Callable[[np.ndarray], np.ndarray]) -> Image:
    pixels, alpha = _quantised(image.pixels, bits, fractions), image.alpha
    if alpha is not None:
        opaque = np.float32(1 if alpha.dtype.kind == "f" else image.levels.white)
        alpha = _quantised(alpha, bits, lambda codes: np.fmax(codes / opaque, 0))
    pixels = grey_as_rgb(pixels[..., 1]) if image.is_grey else pixels
    return replace(image, pixels=pixels, alpha=alpha, black=0, white=2**bits - 1)


def _quantised(samples: np.ndarray, bits: int, fractions: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    out: np.ndarray = np.empty(samples.shape, _dtype(bits))

    def convert(rows: slice) -> None:
        out[rows] = np.rint(np.minimum(fractions(samples[rows]), 1) * np.float32(2**bits - 1))

    for_bands(convert, *samples.shape[:2])
    return out

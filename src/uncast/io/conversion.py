"""Bring pixels to what a format, or Pillow, can hold."""

from dataclasses import replace

import numpy as np
import PIL.Image

from uncast.colour.spaces import LINEAR, SRGB
from uncast.core.bands import for_bands
from uncast.core.image import Image, grey_as_rgb, join_channels


def depth(image: Image) -> int:
    """Bits per sample, with 32 for floats."""
    return 32 if image.pixels.dtype.kind == "f" else int(image.levels.white).bit_length()


def _rescaled(samples: np.ndarray, black: float, white: float, bits: int) -> np.ndarray:
    top, dtype = 2**bits - 1, np.uint8 if bits <= 8 else np.uint16
    if (samples.dtype, black, white) == (dtype, 0, top):
        return samples
    out = np.empty(samples.shape, dtype)

    def convert(rows: slice) -> None:
        scaled = (samples[rows].astype(np.float32) - np.float32(black)) * np.float32(top / (white - black))
        out[rows] = np.rint(np.fmin(np.fmax(scaled, 0), top))

    for_bands(convert, len(samples), samples.shape[1])
    return out


def at_depth(image: Image, bits: int) -> Image:
    """The image with integer samples that fill so many bits."""
    levels, alpha = image.levels, image.alpha
    if bits == 8 < depth(image) and image.encoding == "linear" and levels.curve == LINEAR:
        # Eight linear bits would band in the shadows. Floats above 1 are headroom, not a brighter white.
        source = replace(levels, white=1.0) if image.metadata.format and depth(image) == 32 else levels
        target, pixels = replace(levels, black=0, white=255, curve=SRGB), np.empty(image.pixels.shape, np.uint8)

        def convert(rows: slice) -> None:
            pixels[rows] = target.encode(source.formula(image.pixels[rows]), pixels.dtype)

        for_bands(convert, len(pixels), image.pixels.shape[1])
        pixels = grey_as_rgb(pixels[..., 0]) if image.is_grey else pixels
        image = replace(
            image,
            pixels=pixels,
            encoding="srgb",
            curve=None,
            black=0,
            white=None,
            metadata=replace(image.metadata, icc=b""),
        )
    colour = image.pixels[..., 0] if image.is_grey else image.pixels
    colour = _rescaled(colour, image.levels.black, image.levels.white, bits)
    if alpha is not None:
        alpha = _rescaled(alpha, 0, 1 if alpha.dtype.kind == "f" else levels.white, bits)
    return replace(
        image, pixels=grey_as_rgb(colour) if image.is_grey else colour, alpha=alpha, black=0, white=2**bits - 1
    )


def integer_samples(image: Image, bits: int) -> np.ndarray:
    return join_channels(at_depth(image, bits))


def to_pillow(image: Image) -> PIL.Image.Image:
    return PIL.Image.fromarray(np.ascontiguousarray(integer_samples(image, 8)))


def palette_for(indices: np.ndarray, pixels: np.ndarray, palette: np.ndarray) -> np.ndarray | None:
    """`palette` changed so that `indices` give `pixels`, or None if no palette can."""
    if indices.shape != pixels.shape[:2] or pixels.dtype != palette.dtype:
        return None
    palette = palette.copy()
    palette[indices] = pixels
    return palette if np.array_equal(palette[indices], pixels) else None

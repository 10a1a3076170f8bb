"""The small linear picture that estimators and training see."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from uncast.colour.curves import LINEAR
from uncast.colour.encoding import Encoding
from uncast.colour.spaces import ColourSpace
from uncast.colour.tone_mapping import tone_mapped
from uncast.core import resampling
from uncast.core.image import Image
from uncast.errors import UncastError

SIZE = 512
CLIPPED = 0.98


@dataclass(frozen=True, eq=False)
class Preview:
    pixels: np.ndarray
    """(h, w, 3) linear float32 from 0 to 1. Masked, transparent and fully clipped pixels are 0.

    `of` keeps each channel together in memory, since NumPy is slow along an axis of three.
    """
    mask: np.ndarray
    """(h, w), true where a pixel is neither 0 nor clipped in any channel."""
    encoding: Encoding = "raw"
    to_srgb: np.ndarray | None = None
    as_shot: np.ndarray | None = None

    @property
    def space(self) -> ColourSpace:
        """Of `pixels`, which are linear whatever the source's encoding."""
        return ColourSpace(self.encoding, LINEAR, self.to_srgb, as_shot=self.as_shot)

    @classmethod
    def of(cls, image: Image, size: int = SIZE, mask: np.ndarray | None = None) -> Preview:
        """Sample an even grid with at most `size` pixels a side, so the cost does not grow with the image.

        An HDR picture is tone-mapped, and linear floats that go above 1 are scaled by their peak.
        """
        height, width = image.pixels.shape[:2]
        if mask is not None and mask.shape != (height, width):
            raise UncastError(f"the mask has shape {mask.shape}, but the image has {(height, width)}")
        scale = size / max(height, width)
        rows, columns = (_grid(side, max(2 * round(side * scale / 2), size // 2, 2)) for side in (height, width))

        codes = _sampled(image.pixels, rows, columns)
        pixels = _within_range(image.levels.decode(codes.transpose(2, 0, 1)).transpose(1, 2, 0), image.space)
        brightest, seen = pixels.max(axis=2), pixels.min(axis=2) < CLIPPED
        if codes.dtype.kind == "f" and not np.isfinite(codes).all():
            seen &= np.isfinite(codes).all(axis=2)
        for plane in (mask, image.alpha):
            if plane is not None:
                seen &= _sampled(plane, rows, columns) > 0
        valid = seen & (brightest > 0) & (brightest < CLIPPED)
        pixels *= seen[..., None].astype(np.float32)
        return cls(pixels, valid, image.encoding, image.to_srgb, image.as_shot)

    def valid_pixels(self) -> np.ndarray:
        """`pixels`, with 0 wherever `mask` is false."""
        return self.pixels * self.mask[..., None].astype(self.pixels.dtype)

    def crop(self, rows: slice, columns: slice) -> Preview:
        return replace(self, pixels=self.pixels[rows, columns], mask=self.mask[rows, columns])


def _sampled(array: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if array.shape[:2] == (len(rows), len(columns)):
        return array
    if array.flags.c_contiguous:
        return array.reshape(-1, *array.shape[2:]).take(rows[:, None] * array.shape[1] + columns, axis=0, mode="wrap")
    if array.ndim == 2:
        return array[rows[:, None], columns]
    # Indexing is slow to copy three values at a time, so it gets a channel at a time.
    return np.stack([_sampled(array[..., channel], rows, columns) for channel in range(3)]).transpose(1, 2, 0)


def _within_range(linear: np.ndarray, space: ColourSpace) -> np.ndarray:
    if space.is_hdr and space.curve == LINEAR:
        return linear * np.float32(0.95 / space.peak)  # The peak is not a clipped value, so it stays below one.
    return tone_mapped(linear, space, to_own_peak=True)


@lru_cache(8)
def _grid(length: int, count: int) -> np.ndarray:
    """Even steps along a side, the same from either end so that a mirrored image gives a mirrored preview."""
    if count >= length:
        return np.arange(length)
    half = ((np.arange(count // 2) + 0.5) * length / count).astype(np.intp)
    return np.concatenate([half, length - 1 - half[::-1]])


def resized(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Linear pixels at another size. Holes do not darken their neighbours, and what is mostly hole stays one."""
    if pixels.shape[:2] == (height, width):
        return pixels
    averages = resampling.resize(pixels, height, width)
    covered = pixels[..., 0] + pixels[..., 1] + pixels[..., 2] > 0
    if not covered.all():
        share = resampling.resize(covered, height, width)
        averages *= ((share > 0.25) / np.maximum(share, 0.25))[..., None]
    return averages.clip(0, 1, out=averages)

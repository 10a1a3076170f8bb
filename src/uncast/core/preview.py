"""The small linear picture that estimators and training see."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from uncast.colour.curves import LINEAR
from uncast.colour.spaces import ColourSpace, Encoding
from uncast.core.image import Image, clip
from uncast.errors import UncastError

SIZE = 512
CLIPPED = 0.98


@dataclass(frozen=True, eq=False)
class Preview:
    pixels: np.ndarray
    """(h, w, 3) linear float32 from 0 to 1. Masked, transparent and fully clipped pixels are 0."""
    mask: np.ndarray
    """(h, w), true where a pixel is neither 0 nor clipped in any channel."""
    encoding: Encoding = "raw"
    to_srgb: np.ndarray | None = None
    as_shot: np.ndarray | None = None

    @property
    def space(self) -> ColourSpace:
        """Of `pixels`, which are linear whatever the source's encoding."""
        return ColourSpace(self.encoding, LINEAR, self.to_srgb)

    @classmethod
    def of(cls, image: Image, size: int = SIZE, mask: np.ndarray | None = None) -> Preview:
        """Sample an even grid with at most `size` pixels a side, so the cost does not grow with the image."""
        height, width = image.pixels.shape[:2]
        if mask is not None and mask.shape != (height, width):
            raise UncastError(f"the mask has shape {mask.shape}, but the image has {(height, width)}")
        scale = size / max(height, width)
        rows, columns = (_grid(side, max(2 * round(side * scale / 2), size // 2, 2)) for side in (height, width))

        def sampled(array: np.ndarray) -> np.ndarray:
            return array[rows].take(columns, axis=1)

        codes = sampled(image.pixels)
        pixels = image.levels.decode(codes)
        red, green, blue = cv2.split(pixels)
        brightest = np.maximum(np.maximum(red, green), blue)
        seen = np.minimum(np.minimum(red, green), blue) < CLIPPED
        if codes.dtype.kind == "f":
            seen &= np.isfinite(codes).all(axis=2)
        for plane in (mask, image.alpha):
            if plane is not None:
                seen &= sampled(plane) > 0
        valid = seen & (brightest > 0) & (brightest < CLIPPED)
        return cls(_only(pixels, seen), valid, image.encoding, image.to_srgb, image.as_shot)

    def valid_pixels(self) -> np.ndarray:
        """`pixels`, with 0 wherever `mask` is false."""
        return _only(self.pixels, self.mask)

    def crop(self, rows: slice, columns: slice) -> Preview:
        return replace(self, pixels=self.pixels[rows, columns], mask=self.mask[rows, columns])


def _only(pixels: np.ndarray, keep: np.ndarray) -> np.ndarray:
    return cv2.copyTo(pixels, keep.view(np.uint8))


def _grid(length: int, count: int) -> np.ndarray:
    """Even steps along a side, the same from either end so that a mirrored image gives a mirrored preview."""
    if count >= length:
        return np.arange(length)
    half = ((np.arange(count // 2) + 0.5) * length / count).astype(np.intp)
    return np.concatenate([half, length - 1 - half[::-1]])


def with_coverage(pixels: np.ndarray) -> np.ndarray:
    """Add a fourth channel that is 0 at holes (all-zero pixels) and 1 elsewhere, ready for resampling."""
    red, green, blue = cv2.split(pixels)
    return cv2.merge([red, green, blue, (red + green + blue > 0).astype(np.float32)])


def without_coverage(resampled: np.ndarray) -> np.ndarray:
    """The inverse of `with_coverage`: holes do not darken their neighbours, and what is mostly hole stays one."""
    coverage = resampled[..., 3]
    scale = (coverage > 0.25) / np.maximum(coverage, 0.25)
    return clip(cv2.cvtColor(resampled, cv2.COLOR_RGBA2RGB) * cv2.merge([scale] * 3))


def resized(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Linear pixels at another size, averaged around their holes."""
    if pixels.shape[:2] == (height, width):
        return pixels
    planes = with_coverage(pixels)
    # One axis at a time where only one shrinks: OpenCV averages areas only if neither grows.
    planes = cv2.resize(
        planes, (min(width, planes.shape[1]), min(height, planes.shape[0])), interpolation=cv2.INTER_AREA
    )
    return without_coverage(cv2.resize(planes, (width, height), interpolation=cv2.INTER_LINEAR))

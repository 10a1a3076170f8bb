"""The per-pixel work of a correction: decode, scale, protect highlights, encode."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from uncast.core.bands import for_bands
from uncast.core.colour import IDENTITY
from uncast.core.image import TABLE_TYPES, Levels, clip
from uncast.core.rendering import tone, untone

BAKED_FROM = 400_000
"""Pixels from which it pays to run the formula on every pair of 8-bit values, and look the image up in the result."""

_NEIGHBOUR = np.array([[0, 1, 0], [0, 0, 1], [0, 1, 0]], np.float32)


@dataclass(frozen=True)
class Coding:
    """Stored values to and from the linear light that gains act on."""

    levels: Levels
    dtype: np.dtype
    toned: bool
    """Whether a camera's tone curve lies between the two."""

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return cv2.LUT(codes, _decoding_table(self)) if self.dtype in TABLE_TYPES else self.decode_exactly(codes)

    def decode_exactly(self, codes: np.ndarray) -> np.ndarray:
        linear = self.levels.formula(codes)
        return untone(linear) if self.toned else linear

    def encode(self, linear: np.ndarray, out: np.ndarray) -> None:
        """Uses up `linear`."""
        if self.dtype not in TABLE_TYPES:
            out[...] = self.encode_exactly(clip(linear))
        elif self._needs_fine_shadows:
            root = cv2.sqrt(cv2.sqrt(clip(linear), linear), linear)
            cv2.LUT(_sixteen_bits(root), _encoding_table(self, 4), out)
        else:
            cv2.LUT(_sixteen_bits(linear), _encoding_table(self, 1), out)

    def encode_exactly(self, linear: np.ndarray) -> np.ndarray:
        return self.levels.encode(tone(linear) if self.toned else linear, self.dtype)

    @cached_property
    def _needs_fine_shadows(self) -> bool:
        """Whether a table with even steps would skip codes near black. Then its steps are even in the fourth root."""
        return int(self.encode_exactly(np.array(1 / 65535))) - self.levels.black > 1

    @property
    def highlights(self) -> tuple[float, float]:
        """Between these values a channel goes from trusted to clipped. A tone curve blurs the step."""
        return (0.6, 0.9) if self.toned else (0.94, 0.98)


def _sixteen_bits(values: np.ndarray) -> np.ndarray:
    return cv2.multiply(values.reshape(len(values), -1), 65535.0, dtype=cv2.CV_16U).reshape(values.shape)


@lru_cache(16)
def _decoding_table(coding: Coding) -> np.ndarray:
    return coding.decode_exactly(np.arange(np.iinfo(coding.dtype).max + 1))


@lru_cache(16)
def _encoding_table(coding: Coding, power: int) -> np.ndarray:
    return coding.encode_exactly(np.linspace(0, 1, 65536, dtype=np.float32) ** power)


@dataclass(frozen=True, eq=False)
class Transform:
    """target.encode(after @ (gains * (before @ source.decode(pixel))))"""

    source: Coding
    before: np.ndarray
    gains: np.ndarray
    """(h, w, 3), interpolated over the image."""
    after: np.ndarray
    target: Coding

    @property
    def is_identity(self) -> bool:
        return self.source == self.target and bool(abs(self.gains - 1).max() < 2e-6)

    @cached_property
    def matrix(self) -> np.ndarray | None:
        """The three middle steps as one, where the gains are the same everywhere."""
        return self.after * self.gains[0, 0] @ self.before if self.gains.size == 3 else None

    def run(self, pixels: np.ndarray) -> np.ndarray:
        height, width = pixels.shape[:2]
        out = np.empty(pixels.shape, self.target.dtype)
        if height * width >= BAKED_FROM and self._works_on_pairs:
            for_bands(self._baked(pixels, out), height, width, 1 << 16)
            return out
        gains_at = None if self.matrix is not None else _interpolated(self.gains, height, width)
        for_bands(lambda rows: self._formula(pixels[rows], gains_at and gains_at(rows), out[rows]), height, width)
        return out

    def _formula(self, codes: np.ndarray, gains: np.ndarray | None, out: np.ndarray) -> None:
        linear = self.source.decode(_contiguous(codes))
        if gains is None:
            balanced = cv2.transform(linear, self.matrix)
        else:
            balanced = _through(self.after, np.multiply(_through(self.before, linear), gains, out=gains))
        low, high = self.source.highlights
        if linear.max() > low:
            # A clipped channel was really brighter than it reads, so scaling it down would tint the highlight.
            # It falls no lower than its neighbour (green, or blue for green), which keeps white white.
            floor = clip(cv2.transform(linear, _ramp(low, high)))
            floor *= cv2.transform(np.maximum(linear, balanced), _NEIGHBOUR)
            np.maximum(balanced, np.minimum(floor, linear, out=floor), out=balanced)
        self.target.encode(balanced, out)

    @property
    def _works_on_pairs(self) -> bool:
        """Whether red's result depends on red and green alone, and the other two on green and blue alone."""
        eight_bits = self.source.dtype == self.target.dtype == np.uint8
        return eight_bits and self.matrix is not None and abs(self.matrix[[0, 1, 1, 2], [2, 0, 2, 0]]).max() < 1e-9

    def _baked(self, pixels: np.ndarray, out: np.ndarray) -> Callable[[slice], None]:
        pairs = np.arange(65536, dtype=np.uint16).view(np.uint8).reshape(256, 256, 2)
        other, green = cv2.split(pairs)
        results = np.empty((256, 256, 3), np.uint8)
        self._formula(cv2.merge([other, green, other]), None, results)
        new_red, *rest = cv2.split(results)
        red_table, green_blue_table = new_red.ravel(), _paired(*rest).ravel()

        def look_up(rows: slice) -> None:
            red, green, blue = cv2.split(_contiguous(pixels[rows]))
            green_blue = cv2.LUT(_paired(blue, green), green_blue_table)[..., None].view(np.uint8)
            cv2.merge([cv2.LUT(_paired(red, green), red_table), *cv2.split(green_blue)], out[rows])

        return look_up


@lru_cache
def _ramp(low: float, high: float) -> np.ndarray:
    """The affine map that takes `low` to 0 and `high` to 1."""
    return (np.column_stack([IDENTITY, np.full(3, -low)]) / (high - low)).astype(np.float32)


def _contiguous(pixels: np.ndarray) -> np.ndarray:
    if pixels.flags.c_contiguous or pixels.dtype not in TABLE_TYPES:
        return pixels
    # NumPy is slow to copy three values at a time, so it gets a channel at a time.
    return cv2.merge([pixels[..., channel].copy() for channel in range(3)])


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.merge([first, second]).view(np.uint16)[..., 0]


def _through(matrix: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return pixels if matrix is IDENTITY else cv2.transform(pixels, matrix)


def _interpolated(gains: np.ndarray, height: int, width: int) -> Callable[[slice], np.ndarray]:
    """Bilinear gains for a band of rows, without a full-size map ever existing."""
    wide = cv2.resize(gains, (width, len(gains))).reshape(len(gains), -1)
    places = ((np.arange(height) + 0.5) * len(gains) / height - 0.5).clip(0, len(gains) - 1)
    shares = (1 - abs(places[:, None] - np.arange(len(gains)))).clip(0).astype(np.float32)

    def band(rows: slice) -> np.ndarray:
        used = slice(int(places[rows.start]), int(places[rows.stop - 1]) + 2)
        return (shares[rows, used] @ wide[used]).reshape(-1, width, 3)

    return band

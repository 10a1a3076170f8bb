"""The per-pixel work of a correction: decode, scale, protect highlights, encode."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from uncast.core.bands import Scratch, for_bands
from uncast.core.colour import IDENTITY
from uncast.core.image import TABLE_TYPES, Levels, clip
from uncast.core.rendering import tone, untone

BAKED_FROM = 400_000
"""Pixels from which it pays to run the formula on every pair of 8-bit values, and look the image up in the result."""

_NEIGHBOUR = np.array([[0, 1, 0], [0, 0, 1], [0, 1, 0]], np.float32)
_EVERY_PAIR = np.arange(65536, dtype=np.uint16).view(np.uint8).reshape(256, 256, 2).take([0, 1, 0], axis=2)
"""Every green with every red and, in the same place, with that value as blue."""


@dataclass(frozen=True)
class Coding:
    """Stored values to and from the linear light that gains act on."""

    levels: Levels
    dtype: np.dtype
    toned: bool
    """Whether a camera's tone curve lies between the two."""

    def decode(self, codes: np.ndarray, out: np.ndarray) -> np.ndarray:
        """`out` may be used for the result."""
        return cv2.LUT(codes, _decoding_table(self), out) if self.dtype in TABLE_TYPES else self.decode_exactly(codes)

    def decode_exactly(self, codes: np.ndarray) -> np.ndarray:
        linear = self.levels.formula(codes)
        return untone(linear) if self.toned else linear

    def encode(self, linear: np.ndarray, out: np.ndarray, scratch: Scratch) -> None:
        """Uses up `linear`."""
        if self.dtype not in TABLE_TYPES:
            out[...] = self.encode_exactly(clip(linear))
            return
        rows, power = linear.reshape(len(linear), -1), _table_power(self)
        if power == 4:
            cv2.sqrt(cv2.sqrt(cv2.threshold(rows, 0, 0, cv2.THRESH_TOZERO, rows)[1], rows), rows)
        steps = cv2.addWeighted(rows, 65535, rows, 0, 0, scratch("steps", rows.shape, np.uint16), cv2.CV_16U)
        cv2.LUT(steps.reshape(out.shape), _encoding_table(self), out)

    def encode_exactly(self, linear: np.ndarray) -> np.ndarray:
        return self.levels.encode(tone(linear) if self.toned else linear, self.dtype)

    @property
    def highlights(self) -> tuple[float, float]:
        """Between these values a channel goes from trusted to clipped. A tone curve blurs the step."""
        return (0.6, 0.9) if self.toned else (0.94, 0.98)


@lru_cache(16)
def _decoding_table(coding: Coding) -> np.ndarray:
    return coding.decode_exactly(np.arange(np.iinfo(coding.dtype).max + 1))


@lru_cache(16)
def _table_power(coding: Coding) -> int:
    """4 where a table with even steps would skip codes near black. Its steps are then even in the fourth root."""
    return 4 if int(coding.encode_exactly(np.array(1 / 65535))) - coding.levels.black > 1 else 1


@lru_cache(16)
def _encoding_table(coding: Coding) -> np.ndarray:
    return coding.encode_exactly(np.linspace(0, 1, 65536, dtype=np.float32) ** _table_power(coding))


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
        out, scratch = np.empty(pixels.shape, self.target.dtype), Scratch()
        if height * width >= BAKED_FROM and self._works_on_pairs:
            # Bands of bytes can be larger, up to just under the size at which OpenCV would start threads of its own.
            for_bands(self._baked(pixels, out, scratch), height, width, 250_000)
            return out
        gains_at = None if self.matrix is not None else _interpolated(self.gains, height, width, scratch)
        for_bands(
            lambda rows: self._formula(pixels[rows], gains_at and gains_at(rows), out[rows], scratch), height, width
        )
        return out

    def _formula(self, codes: np.ndarray, gains: np.ndarray | None, out: np.ndarray, scratch: Scratch) -> None:
        linear, balanced, first, second = scratch("floats", (4, *codes.shape), np.float32)
        linear = self.source.decode(_contiguous(codes), linear)
        if gains is None:
            cv2.transform(linear, self.matrix, balanced)
        else:
            gains *= _through(self.before, linear, first)
            balanced = _through(self.after, gains, balanced)
        low, high = self.source.highlights
        if linear.max() > low:
            # A clipped channel was really brighter than it reads, so scaling it down would tint the highlight.
            # It falls no lower than its neighbour (green, or blue for green), which keeps white white.
            floor = cv2.transform(np.maximum(linear, balanced, out=first), _NEIGHBOUR, second)
            floor *= clip(cv2.transform(linear, _ramp(low, high), first))
            np.maximum(balanced, np.minimum(floor, linear, out=floor), out=balanced)
        self.target.encode(balanced, out, scratch)

    @property
    def _works_on_pairs(self) -> bool:
        """Whether red's result depends on red and green alone, and the other two on green and blue alone."""
        eight_bits = self.source.dtype == self.target.dtype == np.uint8
        return eight_bits and self.matrix is not None and abs(self.matrix[[0, 1, 1, 2], [2, 0, 2, 0]]).max() < 1e-9

    def _baked(self, pixels: np.ndarray, out: np.ndarray, scratch: Scratch) -> Callable[[slice], None]:
        results = np.empty_like(_EVERY_PAIR)
        for_bands(lambda rows: self._formula(_EVERY_PAIR[rows], None, results[rows], scratch), 256, 256, 1 << 14)
        new_red, *rest = cv2.split(results)
        red_table, green_blue_table = new_red.ravel(), cv2.merge(rest).view(np.uint16).ravel()

        def look_up(rows: slice) -> None:
            shape = out[rows].shape[:2]
            red, green, blue = cv2.split(_contiguous(pixels[rows]), list(scratch("planes", (3, *shape), np.uint8)))
            pairs = scratch("pairs", (*shape, 2), np.uint8)
            index = pairs.view(np.uint16)[..., 0]
            cv2.merge([red, green], pairs)
            cv2.LUT(index, red_table, red)
            cv2.merge([blue, green], pairs)
            cv2.LUT(index, green_blue_table, index)
            cv2.merge([red, *cv2.split(pairs, [green, blue])], out[rows])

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


def _through(matrix: np.ndarray, pixels: np.ndarray, out: np.ndarray) -> np.ndarray:
    return pixels if matrix is IDENTITY else cv2.transform(pixels, matrix, out)


def _interpolated(gains: np.ndarray, height: int, width: int, scratch: Scratch) -> Callable[[slice], np.ndarray]:
    """Bilinear gains for a band of rows, without a full-size map ever existing."""
    if height < 4 * len(gains):
        whole = cv2.resize(gains, (width, height))
        return lambda rows: whole[rows]
    wide = cv2.resize(gains, (width, len(gains)))
    places = ((np.arange(height) + 0.5) * len(gains) / height - 0.5).clip(0, len(gains) - 1)
    above, shares = places.astype(int), (places % 1).astype(np.float32)[:, None, None]

    def band(rows: slice) -> np.ndarray:
        result = scratch("gains", (rows.stop - rows.start, width, 3), np.float32)
        for row in range(above[rows.start], above[rows.stop - 1] + 1):
            part = slice(*above[rows].searchsorted([row, row + 1]))
            np.multiply(shares[rows][part], wide[min(row + 1, len(wide) - 1)] - wide[row], out=result[part])
            result[part] += wide[row]
        return result

    return band

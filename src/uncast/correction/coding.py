"""Stored values to and from the linear light that gains act on.

On the way they are *codes*: 8-bit and 16-bit values as they are, which go through tables, and any others as float32
from 0 to 1.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from uncast.core.bands import Scratch
from uncast.core.image import TABLE_TYPES, Levels, clip
from uncast.correction.rendering import tone, untone


@dataclass(frozen=True)
class Coding:
    levels: Levels
    dtype: np.dtype
    toned: bool
    """Whether a camera's tone curve lies between stored values and linear light."""

    def codes(self, pixels: np.ndarray) -> np.ndarray:
        """Contiguous, and perhaps `pixels` itself."""
        if self.dtype not in TABLE_TYPES:
            return self.levels.fractions(pixels)
        return pixels if pixels.flags.c_contiguous else _gathered(pixels)

    def decode(self, codes: np.ndarray, out: np.ndarray) -> np.ndarray:
        """`out` may be used for the result."""
        if self.dtype not in TABLE_TYPES:
            return self._decode_fractions(codes)
        if self.dtype == np.uint8 and codes.size % 2 == 0:  # A look-up costs the same for two values as for one.
            cv2.LUT(codes.reshape(1, -1).view(np.uint16), _table_of_twos(self), out.reshape(1, -1).view(np.float64))
            return out
        return cv2.LUT(codes, _decoding_table(self), out)

    def encode(self, linear: np.ndarray, out: np.ndarray, scratch: Scratch) -> np.ndarray:
        """The codes, for which `out` may be used. Uses up `linear`."""
        if self.dtype not in TABLE_TYPES:
            return self._encode_fractions(clip(linear))
        rows, power = linear.reshape(len(linear), -1), _table_power(self)
        if power == 4:
            cv2.sqrt(cv2.sqrt(cv2.threshold(rows, 0, 0, cv2.THRESH_TOZERO, rows)[1], rows), rows)
        steps = cv2.addWeighted(rows, 65535, rows, 0, 0, scratch("steps", rows.shape, np.uint16), cv2.CV_16U)
        return cv2.LUT(steps.reshape(out.shape), _encoding_table(self), out)

    def store(self, codes: np.ndarray, out: np.ndarray) -> None:
        if codes is not out:
            out[...] = self.levels.stored(codes, self.dtype)

    def code_of(self, linear: float) -> float:
        """Without rounding, so that every dtype has it in the same place."""
        fraction = float(self._encode_fractions(np.array(linear)))
        return float(self.levels.stored(np.array(fraction), np.dtype(float))) if self.dtype in TABLE_TYPES else fraction

    def _decode_fractions(self, fractions: np.ndarray) -> np.ndarray:
        linear = self.levels.curve.decode(fractions)
        return untone(linear) if self.toned else linear

    def _encode_fractions(self, linear: np.ndarray) -> np.ndarray:
        return self.levels.curve.encode(tone(linear) if self.toned else linear)


def _gathered(pixels: np.ndarray) -> np.ndarray:
    if pixels.strides[::2] == (3 * pixels.itemsize, pixels.itemsize) and pixels.strides[1] > 0:
        return cv2.transpose(pixels.swapaxes(0, 1))
    # NumPy is slow to copy three values at a time, so it gets a channel at a time.
    return cv2.merge([pixels[..., channel].copy() for channel in range(3)])


@lru_cache(16)
def _decoding_table(coding: Coding) -> np.ndarray:
    return coding._decode_fractions(coding.levels.fractions(np.arange(np.iinfo(coding.dtype).max + 1)))


@lru_cache(16)
def _table_of_twos(coding: Coding) -> np.ndarray:
    return cv2.LUT(np.arange(65536, dtype=np.uint16).view(np.uint8), _decoding_table(coding)).ravel().view(np.float64)


@lru_cache(16)
def _table_power(coding: Coding) -> int:
    """4 where a table with even steps would skip codes near black. Its steps are then even in the fourth root."""
    return 4 if coding.code_of(1 / 65535) - coding.levels.black > 1.5 else 1


@lru_cache(16)
def _encoding_table(coding: Coding) -> np.ndarray:
    steps = np.arange(65536, dtype=np.float32) / 65535
    return coding.levels.stored(coding._encode_fractions(steps ** _table_power(coding)), coding.dtype)

"""From stored values to linear light, and back."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from uncast.colour.curves import Curve

_TABLE_TYPES = np.dtype(np.uint8), np.dtype(np.uint16)


@dataclass(frozen=True)
class Levels:
    """How stored values map to linear light, in which diffuse white is 1."""

    black: float
    white: float
    curve: Curve
    top: float = 1.0
    """Where fractions are clipped. It is above 1 for linear floats that hold more than white."""

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """Linear float32. Values out of range are clipped, and NaN is black."""
        if codes.dtype in _TABLE_TYPES:
            return _decoding_table(self, codes.dtype).take(codes, mode="wrap")  # It skips a check of bounds.
        return self.formula(codes)

    def formula(self, codes: np.ndarray) -> np.ndarray:
        """`decode` without a table."""
        return self.curve.decode(self.fractions(codes))

    def fractions(self, codes: np.ndarray) -> np.ndarray:
        """A new contiguous float32 array, with black at 0 and white at 1."""
        with np.errstate(over="ignore"):
            value = codes.astype(np.float32, order="C")
            if (self.black, self.white) != (0, 1):
                value -= np.float32(self.black)
                value *= np.float32(1 / (self.white - self.black))
        np.fmax(value, 0, out=value)  # Unlike `clip`, this turns NaN into 0.
        return np.fmin(value, self.top, out=value)

    def encode(self, linear: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """The inverse of `decode`, for values in its range."""
        return self.stored(self.curve.encode(linear), dtype)

    def stored(self, value: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """The inverse of `fractions`."""
        if dtype.itemsize > 2 and dtype.kind != "f":
            value = value.astype(np.float64).clip(0, 1 - 2.0**-50)  # float32 would round past the largest code.
        if (self.black, self.white) != (0, 1):
            value = value * (self.white - self.black) + self.black
        if dtype == np.float16:
            value = np.minimum(value, np.finfo(dtype).max)
        return (value if dtype.kind == "f" else np.rint(value)).astype(dtype, copy=False)


@lru_cache(32)
def _decoding_table(levels: Levels, dtype: np.dtype) -> np.ndarray:
    return levels.formula(np.arange(np.iinfo(dtype).max + 1))

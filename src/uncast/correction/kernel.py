"""The per-pixel work of a correction: decode, scale, encode, protect highlights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from uncast.colour.spaces import IDENTITY
from uncast.core.bands import Scratch, for_bands
from uncast.correction.coding import Coding

BAKED_FROM = 400_000
"""Pixels from which it pays to run the formula on every pair of 8-bit values, and look the image up in the result."""

_NEIGHBOUR = np.array([[0, 1, 0], [0, 0, 1], [0, 1, 0]], np.float32)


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

    @cached_property
    def _trusted_up_to(self) -> float:
        return _clipping(self.source, self.source.toned)[0]

    @cached_property
    def _target_clipping(self) -> tuple[float, float, float]:
        return _clipping(self.target, self.source.toned)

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

    def _formula(self, pixels: np.ndarray, gains: np.ndarray | None, out: np.ndarray, scratch: Scratch) -> None:
        first, second = scratch("floats", (2, *pixels.shape), np.float32)
        codes = self.source.codes(pixels)
        linear = self.source.decode(codes, first)
        if gains is None:
            balanced = cv2.transform(linear, self.matrix, second)
        else:
            gains *= _through(self.before, linear, second)
            balanced = _through(self.after, gains, second)
        result = self.target.encode(balanced, out, scratch)
        bright = np.flatnonzero(codes.max(axis=0) > self._trusted_up_to)
        if bright.size:
            if self.source != self.target:
                codes = self.target.encode(linear, scratch("codes", out.shape, out.dtype.type), scratch)
            columns = np.s_[:, bright[0] // 3 : bright[-1] // 3 + 1]
            _keep_highlights(codes[columns], result[columns], self._target_clipping, scratch)
        self.target.store(result, out)

    @property
    def _works_on_pairs(self) -> bool:
        """Whether red's result depends on red and green alone, and the other two on green and blue alone."""
        eight_bits = self.source.dtype == self.target.dtype == np.uint8
        return eight_bits and self.matrix is not None and abs(self.matrix[[0, 1, 1, 2], [2, 0, 2, 0]]).max() < 1e-9

    def _baked(self, pixels: np.ndarray, out: np.ndarray, scratch: Scratch) -> Callable[[slice], None]:
        results = np.empty_like(_every_pair())
        self._formula(_every_pair(), None, results, scratch)
        new_red, *rest = cv2.split(results)
        red_table, green_blue_table = new_red.ravel(), cv2.merge(rest).view(np.uint16).ravel()

        def look_up(rows: slice) -> None:
            shape = out[rows].shape[:2]
            red, green, blue = cv2.split(
                self.source.codes(pixels[rows]), list(scratch("planes", (3, *shape), np.uint8))
            )
            pairs = scratch("pairs", (*shape, 2), np.uint8)
            index = pairs.view(np.uint16)[..., 0]
            cv2.merge([red, green], pairs)
            cv2.LUT(index, red_table, red)
            cv2.merge([blue, green], pairs)
            cv2.LUT(index, green_blue_table, index)
            cv2.merge([red, *cv2.split(pairs, [green, blue])], out[rows])

        return look_up


@lru_cache
def _every_pair() -> np.ndarray:
    """Every green with every red and, in the same place, with that value as blue."""
    red, green = cv2.split(np.arange(65536, dtype=np.uint16).view(np.uint8).reshape(256, 256, 2))
    return cv2.merge([red, green, red])


@lru_cache(16)
def _clipping(coding: Coding, blurred: bool) -> tuple[float, float, float]:
    """The codes at which a channel is still trusted, counts as clipped, and is white. A tone curve blurs the step."""
    low, high = (0.33, 0.9) if blurred else (0.9, 0.98)
    return coding.code_of(low), coding.code_of(high), round(coding.code_of(1), 3)


def _keep_highlights(
    original: np.ndarray, result: np.ndarray, clipping: tuple[float, float, float], scratch: Scratch
) -> None:
    """A clipped channel was really brighter than it reads, so scaling it down would tint the highlight.

    It falls no lower than its neighbour (green, or blue for green), which keeps white white.
    """
    low, high, white = clipping
    floor, limit = scratch("limits", (2, *result.shape), result.dtype.type)
    cv2.transform(np.maximum(original, result, out=limit), _NEIGHBOUR, floor)
    np.minimum(floor, original, out=floor)
    rows, ramp = original.reshape(len(original), -1), limit.reshape(len(limit), -1)
    cv2.addWeighted(rows, white / (high - low), rows, 0, -low * white / (high - low), ramp)
    cv2.threshold(ramp, white, white, cv2.THRESH_TRUNC, ramp)
    np.maximum(result, np.minimum(floor, limit, out=floor), out=result)


def _through(matrix: np.ndarray, pixels: np.ndarray, out: np.ndarray) -> np.ndarray:
    return pixels if matrix is IDENTITY else cv2.transform(pixels, matrix, out)


def _interpolated(gains: np.ndarray, height: int, width: int, scratch: Scratch) -> Callable[[slice], np.ndarray]:
    """Bilinear gains for a band of rows, without a full-size map ever existing."""
    if height < 4 * len(gains):
        whole = cv2.resize(gains, (width, height))
        return lambda rows: whole[rows]
    gains = np.repeat(gains, 2, axis=0) if len(gains) == 1 else gains
    # In thirds of a row, which keeps each product under the size at which BLAS starts threads of its own.
    wide = cv2.resize(gains, (width, len(gains))).reshape(-1, 3, width).swapaxes(0, 1)
    places = ((np.arange(height) + 0.5) * len(gains) / height - 0.5).clip(0, len(gains) - 1)
    above = places.astype(int).clip(0, len(gains) - 2)
    shares = np.column_stack([above + 1 - places, places - above]).astype(np.float32)

    def band(rows: slice) -> np.ndarray:
        result = scratch("gains", (rows.stop - rows.start, 3, width), np.float32)
        for row in range(above[rows.start], above[rows.stop - 1] + 1):
            part = slice(*above[rows].searchsorted([row, row + 1]))
            np.matmul(shares[rows][part], wide[:, row : row + 2], out=result[part].swapaxes(0, 1))
        return result.reshape(-1, width, 3)

    return band

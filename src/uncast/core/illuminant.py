"""The colour of the light over a frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from uncast.colour import temperature
from uncast.colour.spaces import IDENTITY, Encoding
from uncast.errors import UncastError

FAINTEST = 1e-3
"""No channel of a light that is divided out counts for less than this, so gains stay positive and finite."""


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. Zero becomes neutral."""
    length = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return np.divide(vectors, length, out=np.full_like(vectors, 3**-0.5), where=length > 0)


@dataclass(frozen=True, eq=False)
class Illuminant:
    """A grid of unit vectors that covers the whole frame. One light is a 1x1 grid.

    `Illuminant([r, g, b])` is a light in the linear RGB of whatever image it is applied to. An estimate also knows
    its colour space, and is converted when applied to an image in another.
    """

    map: np.ndarray
    """(h, w, 3). Three numbers, or any (h, w, 3) array of non-negative colours, are accepted and normalised."""
    weights: np.ndarray | None = None
    """(h, w): how much each cell counts, with 0 where the light is unknown. None for equal weights."""
    confidence: float | None = None
    """From 0 to 1, where the method gives one."""
    confidence_map: np.ndarray | None = None
    """How much each part of the frame counted in the estimate, where the method says. It sums to 1."""
    encoding: Encoding | None = None
    """That of the image in which the light was measured."""
    to_srgb: np.ndarray | None = None
    """From the light's RGB to linear sRGB, where known."""

    def __post_init__(self) -> None:
        grid = np.asarray(self.map)
        grid = grid.reshape(1, 1, 3) if grid.shape == (3,) else grid
        if grid.ndim != 3 or grid.shape[2] != 3 or not grid.size or grid.dtype.kind not in "uif":
            raise UncastError(f"a light is three numbers or an (h, w, 3) map, not {grid.dtype} of shape {grid.shape}")
        grid = grid.astype(np.float64 if grid.size == 3 else np.float32, copy=False)
        if not 0 <= grid.min() <= grid.max() < np.inf or not grid.any():
            raise UncastError("a light must be finite, not negative, and not all zero")
        object.__setattr__(self, "map", unit(grid))

    def __repr__(self) -> str:
        return f"Illuminant(rgb={self.rgb.round(4).tolist()}, map={'x'.join(map(str, self.map.shape[:2]))})"

    @classmethod
    def from_kelvin(cls, kelvin: float, tint: float | None = None) -> Illuminant:
        """The light of a colour temperature. It converts to any image whose colours are known."""
        wide = np.array([[1.7, -0.6, -0.1], [-0.15, 1.2, -0.05], [-0.05, -0.25, 1.3]])  # Holds lights beyond sRGB.
        return cls(np.linalg.solve(wide, temperature.light_at(kelvin, tint)).clip(FAINTEST), to_srgb=wide)

    @property
    def is_global(self) -> bool:
        return self.map.size == 3

    @property
    def rgb(self) -> np.ndarray:
        """(3,), unit length: the light, or the weighted mean of a map."""
        cells = self.map.reshape(-1, 3).astype(np.float64)
        return unit((np.ones(len(cells)) if self.weights is None else self.weights.ravel()) @ cells)

    @property
    def gains(self) -> np.ndarray:
        """(3,): the multipliers that make `rgb` neutral, with green at 1."""
        rgb = self.rgb.clip(FAINTEST)
        return rgb[1] / rgb

    @property
    def kelvin(self) -> float | None:
        """The correlated colour temperature. None for a sensor whose colours are unknown."""
        return None if self.to_srgb is None else temperature.kelvin_and_tint(self.to_srgb @ self.rgb)[0]

    @property
    def tint(self) -> float | None:
        """Positive for a greenish light, negative for a magenta one; about 10 for daylight."""
        return None if self.to_srgb is None else temperature.kelvin_and_tint(self.to_srgb @ self.rgb)[1]

    def summary(self) -> dict[str, Any]:
        """The light's figures as plain numbers."""
        figures = {"kelvin": (self.kelvin, None), "tint": (self.tint, 1), "confidence": (self.confidence, 3)}
        return {"rgb": self.rgb.round(6).tolist(), "gains": self.gains.round(4).tolist()} | {
            name: None if value is None else round(value, digits) for name, (value, digits) in figures.items()
        }

    def pooled(self) -> Illuminant:
        """One light for the whole frame."""
        return replace(self, map=self.rgb, weights=None)

    def upsampled(self, height: int, width: int) -> np.ndarray:
        """(height, width, 3): the light at each pixel, as the correction interpolates it."""
        return unit(cv2.resize(self.map.astype(np.float32), (width, height), interpolation=cv2.INTER_LINEAR))

    def in_space(self, to_srgb: np.ndarray | None = IDENTITY) -> Illuminant:
        """The same chromaticity in the RGB that `to_srgb` describes. Unchanged if either space is unknown."""
        if self.to_srgb is None or to_srgb is None or np.array_equal(self.to_srgb, to_srgb):
            return self
        converted = self.map @ np.linalg.solve(to_srgb, self.to_srgb).T.astype(self.map.dtype)
        return replace(self, map=converted.clip(FAINTEST), to_srgb=to_srgb)


NEUTRAL = Illuminant(np.ones(3))


def consensus(lights: Sequence[Illuminant]) -> Illuminant:
    """One light for several photos, in the first one's space: the geometric median of those that hold evidence.

    Confidence is not a weight, since the photo model is surest when it finds no cast.
    """
    first = lights[0]
    points = np.array([light.in_space(first.to_srgb).rgb for light in lights])
    trust = np.array([light.confidence != 0 for light in lights]) + 1e-9
    centre = unit(trust @ points)
    for _ in range(30):  # Weiszfeld 1937. The floor makes it a mean among lights within a degree of each other.
        centre = unit(trust / np.linalg.norm(points - centre, axis=1).clip(0.02) @ points)
    return Illuminant(centre, encoding=first.encoding, to_srgb=first.to_srgb)

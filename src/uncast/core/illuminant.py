"""The colour of the light over a frame."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from uncast.colour import temperature
from uncast.colour.encoding import Encoding
from uncast.colour.spaces import IDENTITY, ColourSpace, are_same
from uncast.core import resampling, spec
from uncast.core.veil import is_valid
from uncast.errors import UncastError

FAINTEST = 1e-3
"""No channel of a light that is divided out counts for less than this, so gains stay positive and finite."""
FORMAT = 2
_ARRAYS = ("weights", "confidence_map", "to_srgb", "greys", "veil")


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. Zero becomes neutral."""
    length = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    if length.all():
        return vectors / length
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
    greys: np.ndarray | None = None
    """(n, 3) in linear sRGB: things known to be grey, such as a chart's ramp, which must all come out neutral."""
    veil: np.ndarray | None = None
    """(4, 3), as `core.veil` describes: what water or fading added. The light is then what remains without it."""
    mixed: float | None = None
    """The probability that the frame has more than one light, where the method says."""

    def __post_init__(self) -> None:
        if self.encoding not in (None, *get_args(Encoding)):
            raise UncastError(str(spec.unknown("encoding", str(self.encoding), get_args(Encoding))))
        grid = np.asarray(self.map)
        grid = grid.reshape(1, 1, 3) if grid.shape == (3,) else grid
        if grid.ndim != 3 or grid.shape[2] != 3 or not grid.size or grid.dtype.kind not in "uif":
            raise UncastError(f"a light is three numbers or an (h, w, 3) map, not {grid.dtype} of shape {grid.shape}")
        grid = grid.astype(np.float64 if grid.size == 3 else np.float32, copy=False)
        if not 0 <= grid.min() <= grid.max() < np.inf or not grid.any():
            raise UncastError("a light must be finite, not negative, and not all zero")
        if self.veil is not None and not is_valid(self.veil):
            raise UncastError("a veil is 4x3: blacks below whites, positive powers, and shares from 0 to 1")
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
    def is_neutral(self) -> bool:
        """Whether removing it does nothing."""
        return bool(np.ptp(self.map) < 1e-6) and self.veil is None

    @property
    def rgb(self) -> np.ndarray:
        """(3,), unit length: the light, or the weighted mean of a map."""
        if self.is_global:
            return self.map[0, 0].astype(np.float64)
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
        if self.mixed is not None:
            figures["mixed"] = self.mixed, 2
        return {"rgb": self.rgb.round(6).tolist(), "gains": self.gains.round(4).tolist()} | {
            name: None if value is None else round(value, digits) for name, (value, digits) in figures.items()
        }

    def to_dict(self) -> dict[str, Any]:
        """The whole light, with its colour space, fit for JSON."""
        arrays = {name: getattr(self, name) for name in _ARRAYS} | {"map": None if self.is_global else self.map}
        saved = {"format": FORMAT, **self.summary(), "rgb": self.rgb.tolist(), "encoding": self.encoding}
        return saved | {name: array.tolist() for name, array in arrays.items() if array is not None}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Illuminant:
        """The inverse of `to_dict`, for this format and every earlier one."""
        if not isinstance(saved, dict) or "rgb" not in saved:
            raise UncastError('not a saved light: it has no "rgb"')
        if int(saved.get("format", FORMAT)) > FORMAT:
            raise UncastError(f"light format {saved['format']} needs a newer uncast")
        arrays = {name: np.array(saved[name], float) for name in _ARRAYS if saved.get(name) is not None}
        greys = arrays.get("greys", IDENTITY)
        if greys.shape[1:] != (3,) or not np.isfinite(greys).all():
            raise UncastError('"greys" is not a list of colours')
        matrix = arrays.get("to_srgb", IDENTITY)
        if matrix.shape != (3, 3) or not abs(np.linalg.det(matrix)) > 0:
            raise UncastError('"to_srgb" is not an invertible 3x3 matrix')
        confidence, mixed = (None if saved.get(key) is None else float(saved[key]) for key in ("confidence", "mixed"))
        grid = np.array(saved.get("map") or saved["rgb"], float)
        weights = arrays.get("weights")
        if weights is not None and (weights.size * 3 != grid.size or not 0 <= weights.min() <= weights.max() < np.inf):
            raise UncastError('"weights" must hold one number, not negative, for each cell of the map')
        return cls(grid, confidence=confidence, mixed=mixed, encoding=saved.get("encoding"), **arrays)

    def recoloured(self, overall: Illuminant) -> Illuminant:
        """`overall`, varying over the frame as this map does."""
        scale = overall.in_space(self.to_srgb).rgb / self.rgb.clip(FAINTEST)
        return replace(
            overall.in_space(self.to_srgb), map=self.map * scale.astype(self.map.dtype), weights=self.weights
        )

    def pooled(self) -> Illuminant:
        """One light for the whole frame."""
        return self if self.is_global and self.weights is None else replace(self, map=self.rgb, weights=None)

    def upsampled(self, height: int, width: int) -> np.ndarray:
        """(height, width, 3): the light at each pixel, as the correction interpolates it."""
        return unit(resampling.bilinear(self.map, height, width))

    def measured_in(self, space: ColourSpace) -> Illuminant:
        """These numbers, marked as being in the RGB of `space`."""
        to_srgb = space.camera.to_srgb_under(self.rgb) if space.camera else space.to_srgb
        marked = copy(self)  # `replace` would check and normalise the whole map again.
        vars(marked).update(encoding=space.encoding, to_srgb=to_srgb)
        return marked

    def seen_in(self, space: ColourSpace) -> Illuminant:
        """The light in the RGB of `space`. A camera's matrix depends on the light itself."""
        if space.camera is None or self.to_srgb is None:
            return self.in_space(space.to_srgb)
        return self.in_space(space.camera.to_srgb_for(self.to_srgb @ self.rgb))

    def in_space(self, to_srgb: np.ndarray | None = IDENTITY) -> Illuminant:
        """The same chromaticity in the RGB that `to_srgb` describes. Unchanged if either space is unknown."""
        if self.to_srgb is None or to_srgb is None or are_same(self.to_srgb, to_srgb):
            return self
        converted = self.map @ np.linalg.solve(to_srgb, self.to_srgb).T.astype(self.map.dtype)
        return replace(self, map=converted.clip(FAINTEST), to_srgb=to_srgb)


NEUTRAL = Illuminant(np.ones(3))

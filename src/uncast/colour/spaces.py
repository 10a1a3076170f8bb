"""Transfer curves and primaries: what a file's numbers mean."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

Encoding = Literal["srgb", "linear", "raw"]


class Curve(Protocol):
    """A transfer curve on 0 to 1. Curves are hashable, so that tables made from them can be cached."""

    def decode(self, value: np.ndarray) -> np.ndarray: ...
    def encode(self, linear: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class SrgbCurve:
    """IEC 61966-2-1."""

    def decode(self, value: np.ndarray) -> np.ndarray:
        return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


@dataclass(frozen=True)
class Gamma:
    """A pure power: linear = value ** gamma."""

    gamma: float

    def decode(self, value: np.ndarray) -> np.ndarray:
        return value if self.gamma == 1 else value**self.gamma

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return linear if self.gamma == 1 else linear ** (1 / self.gamma)


@dataclass(frozen=True)
class SampledCurve:
    """A rising curve, given as its linear values at even steps."""

    linear: tuple[float, ...]

    def decode(self, value: np.ndarray) -> np.ndarray:
        return np.interp(value, np.linspace(0, 1, len(self.linear)), self.linear).astype(value.dtype)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return np.interp(linear, self.linear, np.linspace(0, 1, len(self.linear))).astype(linear.dtype)


SRGB = SrgbCurve()
LINEAR = Gamma(1.0)

Chromaticities = tuple[float, float, float, float, float, float]
D65 = (0.3127, 0.3290)
BT709: Chromaticities = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
DISPLAY_P3: Chromaticities = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
ADOBE_RGB: Chromaticities = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
BT2020: Chromaticities = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)


def to_xyz(primaries: Chromaticities) -> np.ndarray:
    """The matrix from linear RGB with these xy primaries and a D65 white to XYZ (SMPTE RP 177)."""
    x, y = np.array([*primaries, *D65]).reshape(4, 2).T
    xyz = np.stack([x, y, 1 - x - y])
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3] / y[3])


SRGB_TO_XYZ = to_xyz(BT709)
XYZ_TO_SRGB = np.linalg.inv(SRGB_TO_XYZ)
LUMINANCE = SRGB_TO_XYZ[1]
IDENTITY = np.eye(3)


def to_srgb(primaries: Chromaticities) -> np.ndarray:
    """The matrix from linear RGB with these primaries to linear sRGB."""
    return IDENTITY if primaries == BT709 else XYZ_TO_SRGB @ to_xyz(primaries)

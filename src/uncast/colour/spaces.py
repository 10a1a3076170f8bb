"""Primaries and colour spaces: what a file's numbers mean."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from uncast.colour.curves import LINEAR, SRGB, Curve
from uncast.colour.encoding import Encoding

if TYPE_CHECKING:
    from uncast.colour.camera import Camera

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


def are_same(first: np.ndarray, second: np.ndarray) -> bool:
    """Of two matrices to sRGB. Most often they are one object, `IDENTITY`."""
    return first is second or np.array_equal(first, second)


@lru_cache(32)
def _peak(curve: Curve) -> float:
    return max(1.0, round(float(curve.decode(np.ones(1))[0]), 6))


@dataclass(frozen=True, eq=False)
class ColourSpace:
    """What RGB values mean. Two spaces with the same contents are equal, and can be keys."""

    encoding: Encoding = "srgb"
    curve: Curve = SRGB
    to_srgb: np.ndarray | None = field(default_factory=lambda: IDENTITY)
    """The primaries, as the matrix from linear RGB to linear sRGB. None for a sensor whose colours are unknown."""
    peak: float = 1.0
    """The most light that the values hold, where diffuse white is 1. It is above 1 for PQ, HLG and some floats."""
    camera: Camera | None = None
    """For a camera RAW: its colours under each light, and how it is rendered."""
    as_shot: np.ndarray | None = None
    """For a sensor: the light that its camera recorded."""

    @classmethod
    def of(
        cls, encoding: Encoding = "srgb", curve: Curve | None = None, matrix: np.ndarray | None = None
    ) -> ColourSpace:
        """With the encoding's usual curve and primaries where none are given, and the curve's own peak."""
        curve = curve or (SRGB if encoding == "srgb" else LINEAR)
        if matrix is None and encoding != "raw":
            matrix = IDENTITY
        return cls(encoding, curve, matrix, _peak(curve))

    @property
    def is_sensor(self) -> bool:
        return self.encoding == "raw"

    @property
    def is_hdr(self) -> bool:
        return self.peak > 1

    @property
    def luminance(self) -> np.ndarray:
        """(3,): what each linear channel adds to luminance."""
        return LUMINANCE if self.to_srgb is None else LUMINANCE @ self.to_srgb

    @property
    def no_cast(self) -> np.ndarray:
        """(3,): the light that counts as none. For a sensor that is its camera's own or else daylight, if known."""
        if self.as_shot is not None and self.is_sensor:
            return self.as_shot / self.as_shot[1]
        if self.to_srgb is not None and self.is_sensor:
            return np.linalg.solve(self.to_srgb, np.ones(3))
        return np.ones(3)

    def _contents(self) -> tuple[object, ...]:
        arrays = (None if array is None else tuple(np.ravel(array)) for array in (self.to_srgb, self.as_shot))
        return self.encoding, self.curve, self.peak, self.camera, *arrays

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ColourSpace) and self._contents() == other._contents()

    def __hash__(self) -> int:
        return hash(self._contents())

"""Transfer curves: from stored values between 0 and 1 to linear light, in which diffuse white is 1."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

WHITE_NITS = 203.0
"""How bright diffuse white is in HDR (ITU-R BT.2408)."""


class Curve(Protocol):
    """Curves are hashable, so that tables made from them can be cached. An HDR curve decodes to more than 1."""

    def decode(self, value: np.ndarray) -> np.ndarray: ...
    def encode(self, linear: np.ndarray) -> np.ndarray: ...
    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class SrgbCurve:
    """IEC 61966-2-1. Below 0 it goes on as a straight line."""

    def decode(self, value: np.ndarray) -> np.ndarray:
        return np.where(value <= 0.04045, value / 12.92, ((np.maximum(value, 0.04045) + 0.055) / 1.055) ** 2.4)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055)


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


@dataclass(frozen=True)
class PqCurve:
    """Perceptual quantisation (ITU-R BT.2100, table 4), whose full scale is 10,000 nits."""

    M1, M2 = 2610 / 16384, 2523 / 32
    C1, C2, C3 = 3424 / 4096, 2413 / 128, 2392 / 128
    PEAK = 10_000 / WHITE_NITS

    def decode(self, value: np.ndarray) -> np.ndarray:
        root = value.astype(np.float64) ** (1 / self.M2)  # In float32 these powers are off by several 16-bit codes.
        share = (np.maximum(root - self.C1, 0) / (self.C2 - self.C3 * root)) ** (1 / self.M1)
        return (share * self.PEAK).astype(value.dtype)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        power = (linear.astype(np.float64) / self.PEAK) ** self.M1
        return (((self.C1 + self.C2 * power) / (1 + self.C3 * power)) ** self.M2).astype(linear.dtype)


@dataclass(frozen=True)
class HlgCurve:
    """Hybrid log-gamma (ITU-R BT.2100, table 5). It decodes to the scene's light, with diffuse white at 75%."""

    A, B, C = 0.17883277, 0.28466892, 0.55991073
    WHITE = 0.26496256
    SYSTEM_GAMMA = 1.2
    """The power to which a display of 1,000 nits raises the scene's luminance."""

    def decode(self, value: np.ndarray) -> np.ndarray:
        scene = np.where(value <= 0.5, value**2 / 3, (np.exp((value - self.C) / self.A) + self.B) / 12)
        return scene / self.WHITE

    def encode(self, linear: np.ndarray) -> np.ndarray:
        scene = linear * self.WHITE
        return np.where(
            scene <= 1 / 12, np.sqrt(3 * scene), self.A * np.log(np.maximum(12 * scene, 1) - self.B) + self.C
        )


SRGB = SrgbCurve()
LINEAR = Gamma(1.0)
PQ = PqCurve()
HLG = HlgCurve()

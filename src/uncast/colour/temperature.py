"""Kelvin and tint, on the scale that DNG converters use: tint is 3000 x Duv, positive for a greenish light."""

from functools import lru_cache

import numpy as np

from uncast.colour.spaces import SRGB_TO_XYZ, XYZ_TO_SRGB
from uncast.errors import UsageError

COOLEST, WARMEST = 50_000.0, 1_500.0
TINT_SCALE = 3000.0

_MIREDS = np.linspace(1e6 / COOLEST, 1e6 / WARMEST, 4000)


def _locus(kelvin: np.ndarray) -> np.ndarray:
    """CIE 1960 uv of a black body (Krystek 1985)."""
    u = np.polyval([1.28641212e-7, 1.54118254e-4, 0.860117757], kelvin)
    v = np.polyval([4.20481691e-8, 4.22806245e-5, 0.317398726], kelvin)
    u /= np.polyval([7.08145163e-7, 8.42420235e-4, 1], kelvin)
    v /= np.polyval([1.61456053e-7, -2.89741816e-5, 1], kelvin)
    return np.stack([u, v], axis=-1)


def _towards_green(kelvin: float) -> np.ndarray:
    du, dv = _locus(np.array(kelvin * 0.999)) - _locus(np.array(kelvin * 1.001))
    return np.array([-dv, du]) / np.hypot(du, dv)


def kelvin_and_tint(srgb: np.ndarray) -> tuple[float, float]:
    """Of a light in linear sRGB. Kelvin stops at `WARMEST` and `COOLEST`."""
    x, y, z = SRGB_TO_XYZ @ srgb
    offsets = np.array([4 * x, 6 * y]) / (x + 15 * y + 3 * z) - _locus(1e6 / _MIREDS)
    nearest = np.hypot(*offsets.T).argmin()
    kelvin = float(1e6 / _MIREDS[nearest])
    return kelvin, float(offsets[nearest] @ _towards_green(kelvin) * TINT_SCALE)


def light_at(kelvin: float, tint: float | None = None) -> np.ndarray:
    """The inverse of `kelvin_and_tint`. Without a tint: a black body up to 4000 K, and daylight from 5000 K."""
    if not WARMEST <= kelvin <= COOLEST:
        raise UsageError(f"kelvin must be from {WARMEST:.0f} to {COOLEST:.0f}, not {kelvin:g}")
    if tint is None:
        tint = float(np.interp(kelvin, [4000, 5000], [0, 9.7]))
    if not -150 <= tint <= 150:
        raise UsageError(f"tint must be from -150 to 150, not {tint:g}")
    u, v = _locus(np.array(float(kelvin))) + _towards_green(kelvin) * tint / TINT_SCALE
    return XYZ_TO_SRGB @ np.array([1.5 * u / v, 1, (4 - u - 10 * v) / (2 * v)])


@lru_cache(64)
def warmed_white(mireds: float) -> np.ndarray:
    """sRGB's white, made warmer by so many mireds."""
    return 1 + light_at(1e6 / (1e6 / 6504 + mireds), 9.7) - light_at(6504, 9.7)

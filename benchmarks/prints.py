"""Faded prints and deliberate looks, for photos.py. The fading is spectral, and shares no code with the simulator's."""

import numpy as np

from uncast.colour.curves import SRGB

WAVELENGTHS = np.arange(400, 701, 10)


def _bands(centres: list[int], widths: list[int]) -> np.ndarray:
    return np.exp(-0.5 * ((WAVELENGTHS - np.array(centres)[:, None]) / np.array(widths)[:, None]) ** 2)


DYES = _bands([650, 545, 445], [48, 38, 36])
"""The absorption of cyan, magenta and yellow."""
SCANNER = _bands([620, 540, 455], [18, 22, 18])
SCANNER /= SCANNER.sum(axis=1, keepdims=True)
STAIN = np.exp((400 - WAVELENGTHS) / 110)
LEFT = [(0.4, 0.85, 0.65), (0.45, 0.8, 0.5), (0.75, 0.45, 0.65), (0.7, 0.55, 0.4)]
"""The share of each dye that is left: two kinds of fading in the dark, and two in the light."""


def faded(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    density = -np.log(SRGB.decode(photo / 255) * 0.99 + 0.01)
    amounts = (density @ np.linalg.inv(DYES @ SCANNER.T)).clip(0)
    left = LEFT[rng.integers(len(LEFT))] * rng.uniform(0.85, 1.1, 3)
    reflectance = np.exp(-(amounts * left) @ DYES - STAIN * rng.uniform(0.2, 0.8))
    return _stored(SRGB.encode(0.92 * reflectance @ SCANNER.T + 0.015))


def sepia(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    grey = photo @ np.array([0.3, 0.59, 0.11]) / 255
    return _stored(grey[..., None] * (1 + np.array([0.1, -0.02, -0.24]) * rng.uniform(0.6, 1.2)))


def matte(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    black = rng.uniform(0.08, 0.18)
    return _stored(black + photo / 255 * (0.95 - black))


def _stored(fractions: np.ndarray) -> np.ndarray:
    return np.rint(fractions.clip(0, 1) * 255).astype(np.uint8)

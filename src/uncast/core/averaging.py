"""Average and compare whole lights: their maps, their veils and their known greys too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uncast.core.illuminant import Illuminant, unit
from uncast.core.veil import CLEAR, unveiled


def mean(lights: Sequence[Illuminant], weights: Sequence[float] | np.ndarray | None = None) -> Illuminant:
    """The weighted mean of whole lights, in the first one's space. Maps are averaged cell by cell."""
    shares = np.ones(len(lights)) if weights is None else np.asarray(weights, float)
    shares = shares / shares.sum()
    lights = [light.in_space(lights[0].to_srgb) for light in lights]
    finest = max(lights, key=lambda light: light.map.size)
    size = finest.map.shape[:2]
    grids = (x.map if x.is_global or x.map.shape[:2] == size else x.upsampled(*size) for x in lights)
    veil = np.tensordot(shares, [_veil(light) for light in lights], 1)
    confidences = [light.confidence for light in lights]
    return replace(
        lights[0],
        map=sum(float(share) * grid for share, grid in zip(shares, grids, strict=True)),  # type: ignore[arg-type]
        weights=finest.weights,
        confidence=None if None in confidences else float(shares @ np.array(confidences)),
        confidence_map=None,
        veil=None if abs(veil - CLEAR).max() < 1e-3 else veil,
        greys=lights[shares.argmax()].greys,
    )


def distance(first: Illuminant, second: Illuminant) -> float:
    """About how many degrees apart two whole lights are, leaving aside how maps vary over the frame."""
    chord = np.linalg.norm(first.rgb - second.in_space(first.to_srgb).rgb)
    return float(np.degrees(2 * np.arcsin(chord / 2) + _between_veils(first, second)))


def _between_veils(first: Illuminant, second: Illuminant) -> float:
    """In radians. A light that turns by one moves a mid grey's stored value about as far as a quarter of the range."""
    if first.veil is None and second.veil is None:
        return 0
    veils = _veil(first), _veil(second)
    black, white = (veils[0][:2] + veils[1][:2]) / 2
    tones = black + (white - black) * np.linspace(0.1, 0.9, 5)[:, None]
    return 4 * abs(unveiled(tones, veils[0]) - unveiled(tones, veils[1])).mean(axis=0).max()


def _veil(light: Illuminant) -> np.ndarray:
    return CLEAR if light.veil is None else light.veil


def blend(first: Illuminant, second: Illuminant, share: float) -> Illuminant:
    """The light that lies `share` of the way from `first` to `second`."""
    return mean([first, second], [1 - share, share])


def consensus(lights: Sequence[Illuminant], weights: Sequence[float] | np.ndarray | None = None) -> Illuminant:
    """One light for several photos, in the first one's space: the geometric median of those that hold evidence."""
    lights = [light.in_space(lights[0].to_srgb).pooled() for light in lights]
    points = np.array([light.rgb for light in lights])
    trust = np.array([light.confidence != 0 for light in lights]) * (1 if weights is None else np.array(weights)) + 1e-9
    shares = trust
    for _ in range(30):  # Weiszfeld 1937. The floor makes it a mean among lights within a degree of each other.
        centre = unit(shares @ points)
        shares = trust / np.linalg.norm(points - centre, axis=1).clip(0.02)
    return replace(mean(lights, shares), confidence=None)

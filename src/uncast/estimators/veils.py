"""Measure the veil over an underwater photo or a faded print.

A plain stretch of each channel is the first guess. A small network refines it from the photo's statistics, knowing that
not every scene holds a black and a white, and that a channel which is nearly empty is mostly noise.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from uncast.colour.curves import SRGB
from uncast.core.averaging import blend
from uncast.core.illuminant import Illuminant
from uncast.core.preview import Preview, resized
from uncast.core.veil import thinned
from uncast.core.weights import load_weights
from uncast.estimators.shipped import FOLDER

WEIGHTS = FOLDER / "veil.npz"
SIDE = 32
"""Of the picture that is measured."""
QUANTILES = (0.005, 0.995, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97)
CLUES, HIDDEN = 6 * len(QUANTILES) + 16, 96
SHAPES = {
    "first": (CLUES, HIDDEN),
    "first_bias": (HIDDEN,),
    "second": (HIDDEN, HIDDEN),
    "second_bias": (HIDDEN,),
    "last": (HIDDEN, 12),
}
"""Of the network's weights."""
OPEN_SEA, KEPT_BLUE = (1.05, 1.4), 0.55
"""Over this range of blue to green, the share of water's veil that stays grows to this. Open sea should look blue."""
UNDER_WATER, FADED = (0.55, 0.8), (0.3, 0.6)
"""The probabilities from which a veil is lifted at all, and wholly."""
TINTED = (0.015, 0.04)
"""The same for the spread of a print's blacks. Dyes fade unevenly, while fog and a matte look leave black grey."""
NARROWEST = 0.18
"""No channel is stretched from less than this share of the range, which limits noise and banding."""


def with_any_veil(photo: Preview, light: Illuminant, facts: Mapping[str, float]) -> Illuminant:
    """`light` or, as far as a model's `facts` are sure of water or fading, their veil in its place."""
    water, faded = facts.get("water", 0), facts.get("faded", 0)
    # Taking a green cast for water costs little. Taking a good photo of the sea for it spoils the photo.
    doubt = (1 - water) * (facts.get("fine", 1) + 0.1)
    is_water, is_faded = np.interp(water / (water + doubt), UNDER_WATER, (0, 1)), np.interp(faded, FADED, (0, 1))
    if not (is_water or is_faded) or photo.encoding != "srgb":
        return light
    veil = measured(photo.pixels, water / (water + faded))
    sure = float(max(is_water, is_faded * np.interp(np.ptp(veil[0]), TINTED, (0, 1))))
    return blend(light, replace(light, map=np.ones(3), weights=None, veil=veil), sure) if sure else light


def measured(picture: np.ndarray, water: float) -> np.ndarray:
    """The veil over a linear picture with holes. `water` is 1 under water and 0 for a print."""
    stored = SRGB.encode(resized(picture, SIDE, SIDE))
    veil = from_clues(load_weights(WEIGHTS), clues(stored, water), np)
    _, green, blue = stored.mean(axis=(0, 1))
    kept = np.interp(blue / max(green, 1e-6), OPEN_SEA, (0, KEPT_BLUE))
    return thinned(veil, 1 - water * float(kept))


def clues(picture: np.ndarray, water: float) -> np.ndarray:
    """(CLUES,) for a picture of stored values, starting with each channel's lowest values and then its highest."""
    stored = picture.reshape(-1, 3)
    stored = stored[stored.any(axis=1)] if stored.any() else stored
    quantiles = _quantiles(stored, QUANTILES)
    low, span = quantiles[0], quantiles[1] - quantiles[0] + 0.05
    evened = (stored - low) / span
    by_brightness = evened[evened.sum(1).argsort(kind="stable")]
    few = max(1, len(stored) // 16)
    centred = evened - evened.mean(0)
    covariance = centred.T @ centred / len(stored)
    spread = np.sqrt(covariance.diagonal()) + 0.01
    correlations = (covariance / np.outer(spread, spread))[np.triu_indices(3, 1)]
    extremes = by_brightness[:few].mean(0), by_brightness[-few:].mean(0)
    # Open water has no detail, and should stay blue.
    curvature = abs(np.diff(np.diff(picture[..., 1], axis=0), axis=1)).ravel()
    detail = np.log(_quantiles(curvature, (0.25, 0.5, 0.75)) / span[1] + 0.003) / 3 + 1.5
    return np.hstack([*quantiles, *(quantiles - low) / span, *extremes, spread * 3, correlations, detail, water])


def _quantiles(values: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    return np.sort(values, axis=0)[(np.array(shares) * len(values)).astype(int)]


def from_clues(weights: Mapping[str, Any], clues: Any, xp: Any) -> Any:
    """(..., 4, 3), for `xp` NumPy or torch."""
    hidden = xp.tanh((clues - 0.5) @ weights["first"] + weights["first_bias"])
    hidden = hidden + xp.tanh(hidden @ weights["second"] + weights["second_bias"])
    output = hidden @ weights["last"]
    low, high = clues[..., 0:3], clues[..., 3:6]
    black = low - 0.1 * (high - low) * xp.exp(output[..., 0:3])
    span = (high - black) * (1 + 0.1 * xp.exp(output[..., 3:6]))
    span = (span**4 + NARROWEST**4) ** 0.25
    power = xp.exp(0.7 * xp.tanh(output[..., 6:9] / 2))
    lost = 0.9 / (1 + xp.exp(2 - output[..., 9:12]))
    return xp.stack([black, black + span, power, lost], -2)

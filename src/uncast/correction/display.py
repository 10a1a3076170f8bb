"""Finished pictures in any primaries and with any curve: the photo formula for SDR, and linear gains for HDR."""

from dataclasses import replace
from functools import partial

import numpy as np

from uncast.colour import temperature
from uncast.colour.curves import SRGB, Curve
from uncast.colour.spaces import IDENTITY, LUMINANCE, ColourSpace
from uncast.core.edit import Edit
from uncast.core.illuminant import FAINTEST, Illuminant
from uncast.core.veil import refilled, stretched, thinned
from uncast.correction import arithmetic, finished, linear, ramp
from uncast.correction.nodes import ColourFunction
from uncast.correction.rendering import MID_GREY
from uncast.correction.transform import Transform, simplest

_STRAY = 0.1
"""A sensor's channels overlap, so no channel of its light is near 0. Strength and warmth act as if this were added."""
CREASED_CELLS = 24
"""The photo formula is smooth, but the edge of sRGB's gamut within another space is a crease, as is each known grey."""


def for_photo(space: ColourSpace, light: Illuminant, edit: Edit) -> Transform:
    """A map's gains bring each place under the overall light, and the formula then removes that."""
    removed = _with_controls(light.in_space(), edit)
    gains = _evening_gains(space, removed.in_space(space.to_srgb))
    overall = removed.pooled()
    has_greys = light.greys is not None and edit.strength > 0
    if overall.is_neutral and not has_greys:
        return Transform(gains, is_eased=True)

    if _is_srgb(space) and not has_greys:
        at_nodes = partial(finished.balanced_nodes, light=overall)
        transform = Transform(
            gains, is_eased=True, function=partial(finished.balanced, light=overall), at_nodes=at_nodes
        )
    else:
        function = _keeping_greys(light, overall, edit.strength) if has_greys else partial(_balanced_light, overall)
        transform = Transform(gains, is_eased=True, function=_in_space(function, space), cells=CREASED_CELLS)
    return _after_veil(transform, space, overall.veil)


def for_hdr(space: ColourSpace, light: Illuminant, edit: Edit) -> Transform:
    """Exact gains in linear light, up to a knee from which each channel runs smoothly to the peak, unclipped."""
    gains = linear.luminance_keeping_gains(space, light.rgb.clip(FAINTEST), edit).astype(np.float64)
    cells = light.map.clip(FAINTEST) ** edit.strength
    evening = _evening_gains(space, replace(light, map=cells))
    veil = _veil_with_strength(light, edit)
    if abs(gains - 1).max() < 2e-6 and veil is None:
        return Transform(evening, is_eased=True)
    peak = space.peak
    knee = peak / 2 / max(1, gains.max())
    steepness = gains * (peak - knee) / (peak - gains * knee)

    def function(colours: np.ndarray) -> np.ndarray:
        scene = space.curve.decode(colours)
        over = (scene - knee).clip(0) / (peak - knee)
        shoulder = steepness * over / (1 + (steepness - 1) * over)  # Schlick 1994
        return space.curve.encode(gains * np.minimum(scene, knee) + (peak - gains * knee) * shoulder)

    return _after_veil(Transform(evening, is_eased=True, curves=function), space, veil)


def _with_controls(light: Illuminant, edit: Edit) -> Illuminant:
    """The light, in sRGB, whose removal is the removal of `light` with the edit's strength and warmth."""
    if (edit.strength, edit.warmth) == (1, 0):
        return light
    cells, white = (
        (rgb / (rgb @ LUMINANCE)[..., None] + _STRAY) / (1 + _STRAY)
        for rgb in (light.map.clip(FAINTEST), temperature.warmed_white(edit.warmth))
    )
    removed = (cells**edit.strength / white * (1 + _STRAY) - _STRAY).clip(FAINTEST)
    return replace(light, map=removed, veil=_veil_with_strength(light, edit))


def _veil_with_strength(light: Illuminant, edit: Edit) -> np.ndarray | None:
    """More than all of a veil cannot be removed."""
    return None if light.veil is None or not edit.strength else thinned(light.veil, min(edit.strength, 1))


def _after_veil(transform: Transform, space: ColourSpace, veil: np.ndarray | None) -> Transform:
    """`transform`, for a picture from which `veil` is lifted first."""
    if veil is None:
        return transform

    def curves(colours: np.ndarray) -> np.ndarray:
        clear = SRGB.decode(stretched(SRGB.encode(space.curve.decode(colours)), veil))
        colours = space.curve.encode(clear.clip(0, space.peak))
        return transform.curves(colours) if transform.curves else colours

    def function(colours: np.ndarray) -> np.ndarray:
        colours = refilled(colours, veil.astype(colours.dtype))
        return transform.function(colours) if transform.function else colours

    return replace(transform, curves=curves, function=function, at_nodes=None)


def _evening_gains(space: ColourSpace, light: Illuminant) -> np.ndarray | None:
    """Eased gains on stored values that turn a mid grey under each cell's light into one under the overall light."""
    if light.is_global:
        return None
    luminance = space.luminance.astype(np.float32)

    def stored_grey(rgb: np.ndarray) -> np.ndarray:
        grey = rgb * (np.float32(MID_GREY) / (rgb @ luminance).clip(FAINTEST))[..., None]
        return space.curve.encode(grey).clip(0.05, 0.95)

    cells, overall = stored_grey(light.map), stored_grey(light.rgb.astype(np.float32))
    return simplest(arithmetic.easing_gain(cells, overall).clip(1 / linear.MOST_GAIN, linear.MOST_GAIN))


def _balanced_light(light: Illuminant, srgb: np.ndarray) -> np.ndarray:
    """The photo formula for linear sRGB. What a colour has beyond that gamut is kept."""
    inside = srgb.clip(0, 1)
    return srgb - inside + SRGB.decode(finished.balanced(SRGB.encode(inside), light))


def _keeping_greys(light: Illuminant, removed: Illuminant, strength: float) -> ColourFunction:
    """For linear sRGB: the formula, and then the removal of the tint that it leaves in the light's known greys."""
    assert light.greys is not None
    greys = light.greys.astype(np.float32)
    full = _balanced_light(light.in_space().pooled(), greys)
    neutralised = ramp.neutraliser(full, _balanced_light(removed, greys), strength)
    return lambda srgb: neutralised(_balanced_light(removed, srgb))


def _in_space(function: ColourFunction, space: ColourSpace) -> ColourFunction:
    """A function of linear sRGB, for the stored values of `space`."""
    assert space.to_srgb is not None
    there, back = (matrix.T.astype(np.float32) for matrix in (space.to_srgb, np.linalg.inv(space.to_srgb)))
    return lambda colours: _encoded_unclipped(space.curve, function(space.curve.decode(colours) @ there) @ back)


def _is_srgb(space: ColourSpace) -> bool:
    return space.curve == SRGB and space.to_srgb is not None and abs(space.to_srgb - IDENTITY).max() < 1e-6


def _encoded_unclipped(curve: Curve, light: np.ndarray) -> np.ndarray:
    """Past black and white any curve goes on as sRGB's does."""
    within = light.clip(0, 1)
    return curve.encode(within) + SRGB.encode(light) - SRGB.encode(within)

"""Demosaicing: every layout of sensor gives back the scene."""

import io

import numpy as np
import pytest
import rawpy
from conftest import difference
from dngs import BLACK_LEVEL, DAYLIGHT, FROM_SRGB, ORIENTATION, dng, flat, mosaic, pattern_tags

import uncast
from uncast.colour.curves import SRGB
from uncast.core.image import upright
from uncast.io.formats.raw.dng import Code

BAYERS = ((0, 1), (1, 2)), ((2, 1), (1, 0)), ((1, 0), (2, 1)), ((1, 2), (0, 1))
X_TRANS = [["RGB".index(c) for c in row] for row in ("GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG")]


def slopes(height, width):
    """Colours that change evenly, each in its own direction."""
    down, across = np.meshgrid(np.linspace(0, 0.3, height), np.linspace(0, 0.3, width), indexing="ij")
    return np.dstack([0.1 + down, 0.5 - across, 0.05 + down + across])


def read(samples, tags=None, **options):
    return uncast.read(dng(samples, tags, **options)).pixels / 65535


@pytest.mark.parametrize("pattern", BAYERS)
@pytest.mark.parametrize(("orientation", "top", "left"), [(1, 0, 0), (6, 2, 4), (3, 1, 3)])
def test_bayer_patterns_with_margins_and_odd_sizes(pattern, orientation, top, left):
    scene = slopes(141, 97)
    tags = pattern_tags(pattern) | {
        ORIENTATION: ("H", 1, orientation),
        Code.ACTIVE_AREA: ("H", 4, (top, left, top + 141, left + 97)),
        Code.DEFAULT_CROP_ORIGIN: ("H", 2, (6, 6)),
        Code.DEFAULT_CROP_SIZE: ("H", 2, (85, 129)),
    }
    result = read(np.pad(mosaic(scene, pattern), ((top, 0), (left, 0))), tags)
    assert difference(result, upright(scene[6:-6, 6:-6], orientation)).max() < 3e-4


def test_x_trans():
    scene = slopes(540, 540)
    assert difference(read(mosaic(scene, X_TRANS), pattern_tags(X_TRANS)), scene)[12:-12, 12:-12].max() < 2e-3


@pytest.mark.parametrize("side", [2, 4])
def test_a_black_level_for_each_place_in_a_pattern(side):
    blacks = 500 + 20 * np.arange(side**2).reshape(side, side)
    pedestal = np.tile(blacks, (64 // side, 96 // side))
    samples = (pedestal + mosaic(flat(0.02)) * (16383 - pedestal)) / 16383
    tags = {Code.BLACK_LEVEL_REPEAT: ("H", 2, (side, side)), BLACK_LEVEL: ("H", side**2, blacks.ravel().tolist())}
    assert difference(read(samples, tags, black=0), flat(0.02)).max() < 5e-4


def test_dead_pixels_are_mended():
    samples = (512 + mosaic(flat()) * (16383 - 512)) / 16383
    samples[20, 30] = samples[41, 40] = 0
    assert difference(read(samples, {BLACK_LEVEL: ("H", 1, 512)}, black=0), flat()).max() < 1e-3


def test_grey_detail_gets_few_false_colours():
    stripes = np.ones((64, 1)) * (0.25 + 0.15 * np.sin(np.arange(96) * 1.3))
    for grey in (stripes, stripes.T):
        assert np.ptp(read(mosaic(grey[..., None] * DAYLIGHT)) / DAYLIGHT, axis=2)[8:-8, 8:-8].max() < 2e-3


def test_a_photo_comes_back_closer_than_by_libraws_default(balanced):
    scene = SRGB.decode(balanced / 255) @ FROM_SRGB.T * 0.9
    plain = {"gamma": (1, 1), "no_auto_bright": True, "output_bps": 16, "adjust_maximum_thr": 0}
    raw = rawpy.imread(io.BytesIO(dng(mosaic(scene))))
    theirs = raw.postprocess(use_camera_wb=True, output_color=rawpy.ColorSpace.raw, **plain) / 65535 * DAYLIGHT
    assert np.mean((read(mosaic(scene)) - scene) ** 2) < np.mean((theirs - scene) ** 2)

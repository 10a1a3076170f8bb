"""Grey regions: one, several pooled, and several as a map."""

import numpy as np
import pytest
from conftest import WARM, difference, scene

import uncast
from uncast.colour import spaces
from uncast.colour.curves import HLG, SRGB
from uncast.core.image import Metadata, as_stored, upright
from uncast.correction import finished, nodes

COOL = np.array([0.8, 1, 1.3])
REGIONS = [(20, 40, 12, 12), (200, 150, 12, 12)]
WALL = 90
"""The column at which the lamp's side of the room ends. It is far from half way between the regions."""


def room():
    """Linear light, and the same under one white light. The window's side is the brighter."""
    white = scene(200, 300)[..., :1] * np.float32([0.1, 0.1, 0.1]) + 0.1
    white[:, WALL:] *= 2.5
    return white * np.where(np.arange(300)[:, None] < WALL, WARM, COOL), white


def codes(linear):
    return np.rint(SRGB.encode(linear) * 255).astype(np.uint8)


def inside(pixels, region):
    x, y, width, height = region
    return pixels[y : y + height, x : x + width].mean(axis=(0, 1))


def odd_formula(colours, light):
    tint = np.log(light.rgb) - np.log(light.rgb).mean()
    return colours - (colours * (1 - colours**2) * (0.7 * tint + 0.2 * tint[::-1])).astype(colours.dtype)


@pytest.mark.parametrize("formula", [finished.balanced, odd_formula], ids=["shipped", "another"])
@pytest.mark.parametrize("primaries", [spaces.BT709, spaces.DISPLAY_P3], ids=["srgb", "p3"])
@pytest.mark.parametrize(
    "grey", [(64, 52, 38), (160, 130, 95), (240, 195, 142), (90, 120, 170), (246, 240, 222), (190, 130, 30)]
)
def test_a_clicked_grey_comes_out_neutral_whatever_the_formula(monkeypatch, formula, primaries, grey):
    monkeypatch.setattr(finished, "balanced", formula)
    if formula is odd_formula:
        monkeypatch.setattr(finished, "balanced_nodes", lambda cells, light: formula(nodes.colours(cells), light))
    pixels = np.full((40, 40, 3), 60, np.uint8)
    pixels[10:20, 25:35] = grey
    fixed = uncast.correct(uncast.Image(pixels, matrix=spaces.to_srgb(primaries)), region=(25, 10, 10, 10))
    assert np.ptp(fixed.pixels[15, 30]) <= 1


@pytest.mark.parametrize("local", [False, True])
def test_a_click_across_a_shadows_edge_comes_out_neutral(local):
    pixels = np.full((40, 40, 3), (140, 102, 76), np.uint8)
    pixels[20, 20:23], pixels[21:23, 20:23] = (134, 88, 52), (236, 200, 142)
    regions = [(20, 20, 3, 3), (2, 2, 3, 3)] if local else [(20, 20, 3, 3)]
    fixed = uncast.correct(pixels, region=regions, local=local)
    assert max(np.ptp(inside(fixed, region)) for region in regions) <= 1


def test_regions_are_pooled_without_local():
    lit, _ = room()
    light = uncast.estimate(lit, region=REGIONS, encoding="raw")
    assert light.is_global
    assert uncast.angular_error(light, WARM / np.linalg.norm(WARM) + COOL / np.linalg.norm(COOL)) < 0.01


@pytest.mark.parametrize("options", [{}, {"encoding": "linear"}, {"encoding": "raw"}, {"curve": HLG}], ids=str)
def test_with_local_each_region_comes_out_neutral(options):
    image = uncast.Image(np.zeros((1, 1, 3), np.uint8), **options)
    image = uncast.Image(image.levels.encode(room()[0], np.dtype(np.uint8)), **options)
    fixed = uncast.correct(image, region=REGIONS, local=True).pixels
    assert max(np.ptp(inside(fixed, region)) for region in REGIONS) < 1


def test_the_map_changes_at_the_pictures_edge():
    lit, _ = room()
    fixed = uncast.correct(lit, region=REGIONS, local=True, encoding="raw")
    errors = np.delete(uncast.angular_error(fixed, [1, 1, 1]), np.s_[WALL - 4 : WALL + 4], axis=1)
    assert errors.mean() < 0.5 and errors.max() < 3


def test_without_edges_the_map_changes_smoothly():
    lit = 0.3 * np.linspace(WARM, COOL, 300) * np.ones((200, 1, 1))
    light = uncast.estimate(lit, region=REGIONS, local=True, encoding="raw").map
    assert uncast.angular_error(light[:, 1:], light[:, :-1]).max() < 0.6


@pytest.mark.parametrize("orientation", [2, 5, 6, 8])
def test_regions_lie_in_the_photo_as_shown(orientation):
    pixels = codes(room()[0])
    turned = uncast.Image(as_stored(pixels, orientation).copy(), metadata=Metadata(orientation=orientation))
    fixed = upright(uncast.correct(turned, region=REGIONS, local=True).pixels, orientation)
    assert difference(fixed, uncast.correct(pixels, region=REGIONS, local=True)).max() <= 1


def test_regions_that_agree_or_overlap_act_as_one_light():
    pixels = codes(np.full((60, 60, 3), 0.2) * WARM)
    fixed = uncast.correct(pixels, region=[(5, 5, 9, 9), (7, 7, 9, 9), (59, 59, 1, 1)], local=True)
    assert np.ptp(fixed) <= 1

"""Water and faded prints, through the default method."""

from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from conftest import difference

import uncast
from uncast.colour.curves import SRGB
from uncast.core.averaging import blend
from uncast.core.illuminant import NEUTRAL
from uncast.core.veil import CLEAR, unveiled

VEIL = np.array([[0.3, 0.1, 0.15], [0.95, 0.9, 0.75], [1.2, 1, 0.9], [0.2, 0, 0]])


def stored(fractions):
    return np.rint(fractions.clip(0, 1) * 255).astype(np.uint8)


@pytest.fixture(scope="module")
def faded(balanced):
    return stored(SRGB.encode((SRGB.decode(balanced / 255) + 0.01) ** [0.42, 0.85, 0.7] * [0.92, 0.82, 0.66]))


def test_a_faded_print_is_restored(balanced, faded):
    assert uncast.estimate(faded).veil is not None
    assert difference(uncast.correct(faded), balanced).mean() < 0.4 * difference(faded, balanced).mean()


@pytest.mark.parametrize("paper", [255, 235])
def test_a_scans_border_does_not_mislead(faded, paper):
    scan = np.pad(faded, ((40, 70), (40, 40), (0, 0)), constant_values=paper)
    assert difference(uncast.correct(scan)[40:-70, 40:-40], uncast.correct(faded)).mean() < 3


@pytest.mark.parametrize("name", ["underwater_cyan.jpg", "underwater_green.jpg"])
def test_water_is_lifted(files, name):
    before = uncast.read(files / "scenes/casts" / name).pixels
    assert np.ptp(uncast.correct(before).mean((0, 1))) < 0.5 * np.ptp(before.mean((0, 1)))


ALL_BROWN = pytest.mark.xfail(strict=True, reason="a red-brown scene with lifted blacks looks like a faded print")


@pytest.mark.parametrize(
    "photo", [skimage.data.astronaut, skimage.data.rocket, pytest.param(skimage.data.coffee, marks=ALL_BROWN)]
)
def test_looks_that_are_meant_keep_their_blacks(photo):
    fractions = photo() / 255
    sepia = fractions.mean(axis=2, keepdims=True) * [1.1, 0.98, 0.76]
    for look in (fractions, 0.13 + 0.82 * fractions, 0.45 + 0.35 * fractions, sepia):
        assert uncast.estimate(stored(look)).veil is None


def test_the_kernel_follows_the_formula(faded):
    result = uncast.correct(faded, replace(NEUTRAL, veil=VEIL))
    assert difference(result, stored(unveiled(faded / 255, VEIL))).max() <= 1


def test_strength_thins_the_veil(faded):
    light = replace(NEUTRAL, veil=VEIL)
    none, half, whole = (difference(uncast.correct(faded, light, strength=s), faded).mean() for s in (0, 0.5, 1))
    assert none == 0 and 0.3 * whole < half < 0.7 * whole


def test_a_veil_is_saved_shared_and_blended(faded, tmp_path):
    light = uncast.estimate(faded)
    uncast.save_light(light, tmp_path / "light.json")
    assert np.array_equal(uncast.correct(faded, tmp_path / "light.json"), uncast.correct(faded))
    assert np.allclose(uncast.estimate_shared([faded, faded[:, ::-1]]).veil, light.veil, atol=0.02)
    assert np.allclose(blend(NEUTRAL, light, 0.5).veil, (CLEAR + light.veil) / 2)


def test_a_veil_is_refused_where_it_means_nothing():
    with pytest.raises(uncast.UncastError, match="veil"):
        uncast.correct(np.full((4, 4, 3), 0.5), replace(NEUTRAL, veil=VEIL), encoding="linear")
    with pytest.raises(uncast.UncastError, match="blacks below whites"):
        replace(NEUTRAL, veil=VEIL[[1, 0, 2, 3]])


def test_sepia_is_left_alone_but_a_grey_card_under_a_lamp_is_not(balanced):
    brown = np.array([1.1, 0.98, 0.76])
    sepia = stored(balanced.mean(axis=2, keepdims=True) / 280 * brown)
    card = stored(np.linspace(0.45, 0.55, 64)[:, None, None] * np.ones((64, 1)) * brown)
    assert np.array_equal(uncast.correct(sepia), sepia) and uncast.estimate(card).confidence > 0

import colour
import numpy as np
import pytest

import uncast
from uncast.colour import temperature
from uncast.colour.spaces import ADOBE_RGB, DISPLAY_P3, SRGB, SRGB_TO_XYZ, to_srgb
from uncast.core.metrics import delta_e, lab, region_medians


@pytest.mark.parametrize(("other", "degrees"), [([2, 0, 0], 0), ([1, 1, 0], 45), ([0, 0, 3], 90), ([-1, 0, 0], 180)])
def test_known_angles(other, degrees):
    assert uncast.angular_error([1, 0, 0], other) == pytest.approx(degrees)


def test_identical_float32_lights_have_no_error():
    lights = np.random.default_rng(0).random((50, 20, 3), np.float32)
    assert np.array_equal(uncast.angular_error(lights, lights), np.zeros((50, 20)))


def test_unknown_truth_is_left_out():
    truth = uncast.Illuminant(np.array([[[1.0, 1, 1], [1, 0, 0]]]), np.array([[1.0, 0]]))
    assert uncast.angular_error(uncast.Illuminant([2, 2, 2]), truth) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("rgb", [[np.nan, 1, 1], [-1, 1, 1], [0, 0, 0], [1, 1], [np.inf, 1, 1], ["a", "b", "c"]])
def test_bad_lights_are_refused(rgb):
    with pytest.raises(uncast.UncastError, match="light"):
        uncast.Illuminant(rgb)


def test_delta_e_matches_the_reference():
    first, second = np.random.default_rng(0).random((2, 2000, 3))
    assert np.allclose(lab(first), colour.XYZ_to_Lab(first @ SRGB_TO_XYZ.T), atol=1e-6)
    assert np.allclose(delta_e(lab(first), lab(second)), colour.delta_E(lab(first), lab(second), "CIE 2000"))


def test_curves_and_primaries_match_the_reference():
    values = np.linspace(0, 1, 300)
    assert np.allclose(SRGB.decode(values), colour.cctf_decoding(values, "sRGB"))
    assert np.allclose(SRGB.encode(SRGB.decode(values)), values, atol=1e-6)
    for primaries, name in ((DISPLAY_P3, "Display P3"), (ADOBE_RGB, "Adobe RGB (1998)")):
        assert np.allclose(to_srgb(primaries), colour.matrix_RGB_to_RGB(name, "sRGB"), atol=1e-3)


@pytest.mark.parametrize(("xy", "kelvin", "tint"), [((0.44757, 0.40745), 2856, 0), ((0.3127, 0.329), 6504, 9.7)])
def test_standard_illuminants(xy, kelvin, tint):
    found = temperature.kelvin_and_tint(np.linalg.solve(SRGB_TO_XYZ, colour.xy_to_XYZ(xy)))
    assert found == (pytest.approx(kelvin, rel=0.003), pytest.approx(tint, abs=0.6))


@pytest.mark.parametrize(("kelvin", "tint"), [(1800, 0), (3200, 25), (5500, -40), (12000, 10)])
def test_kelvin_round_trip(kelvin, tint):
    light = uncast.Illuminant.from_kelvin(kelvin, tint)
    assert (light.kelvin, light.tint) == (pytest.approx(kelvin, rel=0.002), pytest.approx(tint, abs=0.3))


def test_region_medians_follow_the_paper():
    rng = np.random.default_rng(0)
    lights, known = rng.random((216, 325, 3)), rng.random((216, 325)) > 0.3
    known[:36, :32] = False
    cells, counted = region_medians(lights, known, 6, 10)
    assert counted.sum() == 59 and not counted[0, 0]
    for cell, window in (((1, 2), np.s_[36:72, 64:96]), ((5, 9), np.s_[180:, 288:])):
        assert uncast.angular_error(cells[cell], np.median(lights[window][known[window]], axis=0)) < 1e-6

"""PQ, HLG, and linear floats that go above 1."""

import colour
import numpy as np
import pytest
from conftest import WARM, scene

import uncast
from uncast.colour import spaces
from uncast.colour.curves import HLG, PQ, SRGB
from uncast.colour.spaces import LUMINANCE, ColourSpace
from uncast.colour.tone_mapping import as_srgb, tone_mapped

BT2020 = spaces.to_srgb(spaces.BT2020)
VALUES = np.linspace(0, 1, 1001)
TO_SIGNAL = {PQ: colour.models.eotf_inverse_BT2100_PQ, HLG: colour.models.eotf_inverse_BT2100_HLG}


def hdr(linear_srgb, curve):
    """As BT.2408 puts SDR into HDR, with white at 203 nits."""
    with np.errstate(invalid="ignore", divide="ignore"):
        signal = TO_SIGNAL[curve](203 * linear_srgb @ np.linalg.inv(BT2020).T)
    return uncast.Image(np.rint(np.nan_to_num(signal).clip(0, 1) * 65535).astype(np.uint16), curve=curve, matrix=BT2020)


def test_curves_agree_with_colour_science():
    assert np.allclose(PQ.decode(VALUES) * 203, colour.models.eotf_BT2100_PQ(VALUES))
    scene_light = colour.models.oetf_inverse_BT2100_HLG(VALUES)
    assert np.allclose(HLG.decode(VALUES), scene_light / scene_light[750], atol=1e-6)
    for curve in (PQ, HLG):
        assert np.allclose(curve.encode(curve.decode(VALUES)), VALUES, atol=1e-6)


@pytest.mark.parametrize("curve", [PQ, HLG])
def test_tone_mapping_keeps_hue_and_mid_tones_and_ends_at_white(curve):
    space = ColourSpace.of("srgb", curve, BT2020)
    ramp = tone_mapped(np.repeat(curve.decode(VALUES)[:, None], 3, axis=1), space)
    assert (np.diff(ramp[1:, 0]) > 0).all() and ramp[-1] == pytest.approx(1, abs=1e-5)
    assert uncast.angular_error(tone_mapped(WARM * 2, space), WARM) < 1e-4
    image = hdr(0.3 * WARM[None, None], curve)
    assert np.allclose(as_srgb(image.levels.decode(image.pixels), space), 0.3 * WARM, atol=2e-3)


@pytest.mark.parametrize("curve", [PQ, HLG])
def test_the_same_scene_gets_the_same_light_in_sdr_and_hdr(curve, warm, balanced):
    for pixels in (warm[::2, ::2], balanced[::2, ::2], uncast.correct(balanced[::2, ::2], WARM)):
        assert uncast.angular_error(uncast.estimate(hdr(SRGB.decode(pixels / 255), curve)), uncast.estimate(pixels)) < 1


@pytest.mark.parametrize("curve", [PQ, HLG])
def test_hdr_is_corrected_in_linear_light(curve):
    light = uncast.Illuminant(WARM, to_srgb=np.eye(3))
    image = hdr(np.geomspace(0.005, 0.9, 50)[None, :, None] * WARM, curve)
    fixed = uncast.correct(image, light)
    before, after = (each.levels.decode(each.pixels) for each in (image, fixed))
    assert fixed.space == image.space and uncast.angular_error(after, [1, 1, 1]).max() < 0.05
    assert np.allclose(after @ image.space.luminance, before @ image.space.luminance, rtol=2e-3)


@pytest.mark.parametrize("curve", [PQ, HLG])
def test_hdr_highlights_keep_their_order_up_to_the_peak(curve):
    ramp = np.repeat(np.linspace(0.6, 1, 200)[None, :, None], 3, axis=2)
    fixed = uncast.correct(uncast.Image(ramp, curve=curve, matrix=BT2020), WARM).pixels[0]
    assert (np.diff(fixed, axis=0) > 1e-4).all() and fixed[-1] == pytest.approx(1, abs=1e-4)


def test_linear_floats_above_one_are_estimated_and_corrected_whole():
    white = scene()
    white[:40] *= 30
    assert uncast.Image(white, "linear").space.peak == white.max()
    fixed = uncast.correct(white * WARM, WARM, encoding="linear")
    assert np.allclose(fixed, white * (WARM @ LUMINANCE), rtol=1e-5)
    light = uncast.estimate(white * WARM, "grey-world", encoding="linear")
    assert uncast.angular_error(light, (white * WARM).mean(axis=(0, 1))) < 0.01
    assert uncast.correct(white, WARM, encoding="linear", white=1).max() == 1


def test_half_floats_do_not_overflow():
    pixels = np.full((4, 4, 3), 0.3, np.float16)
    pixels[0, 0] = 60_000
    assert np.isfinite(uncast.correct(pixels, WARM, encoding="linear")).all()


def test_ringing_above_white_does_not_tint_a_clipped_sky():
    pixels = np.ones((4, 4, 3), np.float32)
    pixels[0, 0] = 1.03
    assert uncast.correct(pixels, WARM, encoding="linear").min() >= 1

"""What the learned correction for finished photos promises, whatever the light."""

import numpy as np
import pytest

import uncast
from uncast.colour.curves import SRGB
from uncast.correction import finished, lattice, rendering

LIGHTS = {
    "candle": [1.9, 0.9, 0.12],
    "tungsten": [1.5, 0.95, 0.35],
    "mild": [1.08, 1, 0.9],
    "shade": [0.8, 1, 1.4],
    "deep blue": [0.45, 1, 2.2],
    "purple": [1.4, 0.7, 1.7],
    "green": [0.7, 1.15, 0.6],
}
lights = pytest.mark.parametrize("light", LIGHTS.values(), ids=LIGHTS)
RAMP = np.repeat(np.linspace(0, 1, 256)[:, None], 3, axis=1)


def balanced(colours, light):
    return finished.balanced(np.array(colours, float), uncast.Illuminant(np.array(light)))


def test_any_weights_leave_a_neutral_light_black_and_white_alone():
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=shape) for name, shape in lattice.SHAPES.items()}
    assert not lattice.offsets(weights, np.full(3, 0.5), np).round(12).any()
    grey = np.array([0.6, 0.5, 0.3])
    black, white, mid = lattice.applied(lattice.offsets(weights, grey, np), np.array([[0] * 3, [1] * 3, grey]), np)
    assert np.allclose(black, 0) and np.allclose(white, 1) and np.ptp(mid) < 1e-9


@lights
def test_a_mid_grey_comes_out_neutral_and_as_bright(light):
    grey = rendering.reference_grey(np.array(light))
    result = SRGB.decode(balanced([SRGB.encode(grey)], light))[0]
    assert np.ptp(result) < 1e-9 and abs(np.log2(result[1] / rendering.MID_GREY)) < 0.4


@lights
def test_a_ramp_stays_smooth_and_rises(light):
    result = balanced(RAMP, light).clip(0, 1)
    assert np.diff(result, axis=0).min() > -0.1 / 255 and np.diff(result, axis=0).max() < 4 / 255


@lights
def test_what_is_nearly_white_stays_white(light):
    assert np.ptp(balanced(RAMP[235:], light).clip(0, 1), axis=1).max() < 12 / 255


@lights
def test_16_bits_keep_their_steps(light):
    ramp = np.repeat(np.arange(30000, 34000, dtype=np.uint16), 3).reshape(1, -1, 3)
    assert len(np.unique(uncast.correct(ramp, light, encoding="srgb")[0], axis=0)) > 3900


@pytest.mark.parametrize("name", ["casts/warm_dinner.jpg", "balanced/pineapple_white.jpg"])
def test_white_things_in_photos_stay_white(files, name):
    before = uncast.read(files / "scenes" / name).pixels
    white = (before.min(axis=2) > 225) & (np.ptp(before, axis=2) < 10)
    assert white.sum() > 50 and np.percentile(np.ptp(uncast.correct(before)[white], axis=1), 90) <= 14

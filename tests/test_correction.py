import numpy as np
import PIL.Image
import pytest
from conftest import WARM, difference, scene

import uncast
from uncast.colour import temperature
from uncast.colour.curves import SRGB
from uncast.colour.spaces import LUMINANCE

LIGHTS = [WARM, [0.5, 1, 1.9], [1, 1.3, 0.9], [1.6, 1, 0.05]]


@pytest.mark.parametrize("encoding", ["srgb", "linear", "raw"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_a_neutral_light_changes_no_bit(encoding, dtype):
    pixels = (np.random.default_rng(0).random((40, 50, 3)) * (255 if np.dtype(dtype).kind == "u" else 1)).astype(dtype)
    for light, options in (([3, 3, 3], {}), (np.ones((4, 5, 3)), {}), (WARM, {"strength": 0})):
        fixed = uncast.correct(pixels, light, encoding=encoding, **options)
        assert np.array_equal(fixed, pixels) and not np.shares_memory(fixed, pixels)


def test_linear_correction_is_von_kries():
    pixels = scene()
    assert np.allclose(uncast.correct(pixels * WARM, WARM, encoding="linear"), pixels * (WARM @ LUMINANCE), atol=1e-5)
    assert np.allclose(uncast.correct(pixels * WARM, WARM, encoding="raw"), pixels, atol=1e-5)


def test_levels_are_kept():
    pixels = np.rint(scene() * WARM * 4000 + 95).astype(np.uint16)
    fixed = uncast.correct(pixels, WARM, encoding="raw", black=95, white=4095)
    assert difference(fixed, scene() * 4000 + 95).max() < 2.5


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("encoding", ["srgb", "linear", "raw"])
def test_clipped_white_stays_white(light, encoding):
    for dtype, top in ((np.uint8, 255), (np.uint16, 65535), (np.float32, 1)):
        for given in (light, np.tile(light, (2, 2, 1))):
            assert np.allclose(uncast.correct(np.full((2, 2, 3), top, dtype), given, encoding=encoding), top)


def test_highlights_fade_to_white_without_turning_blue():
    ramp = np.rint(SRGB.encode((np.linspace(0.5, 2.2, 200)[None, :, None] * WARM).clip(0, 1)) * 255).astype(np.uint8)
    fixed = uncast.correct(ramp, WARM).astype(int)[0]
    assert (fixed[:, 2] - fixed[:, 0]).max() < 14 and np.diff(fixed, axis=0).max() < 6


def test_a_clipped_blue_channel_is_refilled():
    assert uncast.correct(np.array([[[200, 140, 0]]], np.uint8), [2, 1, 0.02])[0, 0, 2] > 100


def test_a_highlight_is_kept_wherever_it_lies():
    pixels = np.full((300, 900, 3), 100, np.uint8)
    pixels[[0, 150, 299], [899, 0, 450]] = 255
    assert np.array_equal(uncast.correct(pixels, WARM).min(axis=2) == 255, pixels[..., 0] == 255)


def test_a_constant_map_is_one_light(warm):
    assert difference(uncast.correct(warm, np.tile(WARM, (6, 10, 1))), uncast.correct(warm, WARM)).max() <= 1


def test_a_map_is_divided_out_where_it_lies():
    light = uncast.Illuminant(np.random.default_rng(0).uniform(0.8, 1.2, (3, 4, 3)))
    fixed = uncast.correct(0.4 * light.upsampled(700, 900), light, encoding="raw")
    assert uncast.angular_error(fixed, [1, 1, 1]).mean() < 0.5  # Gains, not lights, are interpolated.


def test_strength_and_warmth():
    grey = np.full((1, 1, 3), 0.3)
    assert (
        uncast.angular_error(uncast.correct(grey * WARM, WARM, encoding="linear", strength=0.5)[0, 0], WARM**0.5) < 0.01
    )
    kelvin, _ = temperature.kelvin_and_tint(uncast.correct(grey, "none", encoding="linear", warmth=40)[0, 0])
    assert 1e6 / kelvin - 1e6 / 6504 == pytest.approx(40, abs=1)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "L", "LA", "1"])
def test_pillow_images_come_back_as_they_went_in(warm, mode):
    picture = PIL.Image.fromarray(warm).convert(mode)
    fixed = uncast.correct(picture, WARM)
    assert (fixed.mode, fixed.size) == (mode, picture.size)
    before = np.asarray(picture.convert("RGB"))
    assert np.array_equal(fixed.convert("RGB"), uncast.correct(before, WARM) if mode[0] in "RP" else before)


@pytest.mark.parametrize(
    ("pixels", "options", "message"),
    [
        (np.zeros((4, 4, 3), np.float32), {}, "state their encoding"),
        (np.zeros((4, 4, 3), np.uint16), {}, "state their encoding"),
        (np.zeros((4, 4, 3), np.int32), {"encoding": "raw"}, "white="),
        (np.full((4, 4, 3), 128.0), {"encoding": "srgb"}, "white="),
        (np.zeros((3, 40, 40), np.uint8), {}, "shape"),
        (np.zeros((0, 4, 3), np.uint8), {}, "shape"),
        (np.zeros((4, 4, 3), np.uint8), {"encoding": "sRGBB"}, "unknown encoding"),
        (np.zeros((4, 4, 3), np.uint8), {"white": 4095}, "do not fit"),
        (np.ones((4, 4, 3), np.uint8), {"mask": np.ones((5, 4))}, "mask"),
        (np.ones((4, 4, 3), np.uint8), {"mask": np.zeros((4, 4))}, "no pixels"),
        (np.ones((4, 4, 3), np.uint8), {"strength": float("nan")}, "strength"),
        (np.ones((4, 4, 3), np.uint8), {"region": (2, 2, 4, 4)}, "not inside"),
    ],
)
def test_bad_input_is_explained(pixels, options, message):
    with pytest.raises(uncast.UncastError, match=message):
        uncast.correct(pixels, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(200))
def test_any_array_gives_a_finite_twin(seed):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(rng.choice(["u1", "u2", ">u2", "i2", "u4", "i8", "f2", "f4", "f8"]))
    white = float(rng.choice([1, 100] if dtype.kind == "f" else [100, min(np.iinfo(dtype).max, 2**32 - 1)]))
    shape = (*rng.choice([1, 2, 3, 17, 130], 2), rng.choice([3, 3, 4]))
    pixels = (rng.random(shape) ** rng.uniform(0.2, 8) * white).astype(dtype)
    if dtype.kind == "f":
        pixels[..., :3][rng.random((*shape[:2], 3)) < 0.05] = rng.choice([np.nan, np.inf, -np.inf, -1, 1.5 * white])
    pixels = [pixels, pixels[::-1, ::2], pixels.swapaxes(0, 1), np.asfortranarray(pixels)][rng.integers(4)]
    pixels.flags.writeable = False
    method = str(rng.choice(["auto", "auto", "grey-world", "grey-edge-2", "pca", "greyness-index", "white-patch"]))
    options = {"encoding": str(rng.choice(["srgb", "linear", "raw"])), "black": white * rng.choice([0, 0.1])}
    fixed = uncast.correct(pixels, method, local=bool(rng.integers(2)), white=white, **options)
    assert (fixed.shape, fixed.dtype) == (pixels.shape, pixels.dtype) and np.isfinite(fixed).all()
    assert np.array_equal(fixed[..., 3:], pixels[..., 3:])

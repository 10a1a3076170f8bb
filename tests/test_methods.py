"""One suite over every registered method, and what is particular to some."""

import json
import pickle

import numpy as np
import onnx
import PIL.Image
import pytest
from conftest import WARM, difference, scene

import uncast
from uncast.core.image import upright
from uncast.estimators.registry import METHODS, load_model
from uncast.estimators.shipped import FOLDER

ESTIMATING = [name for name in METHODS if name not in ("as-shot", "none")]
SENSOR = np.array([0.55, 1, 0.6], np.float32)


@pytest.fixture(scope="module")
def sensor(balanced):
    """The portrait as a sensor sees it: paler, linear and green."""
    linear = (balanced / np.float32(255)) ** 2.2
    return (0.6 * linear + 0.4 * linear.mean(axis=2, keepdims=True)) * SENSOR * 0.9


@pytest.mark.parametrize("method", ESTIMATING)
class TestEveryMethod:
    def test_finds_a_unit_light_near_the_truth(self, method, sensor):
        light = uncast.estimate(sensor, method, encoding="raw")
        assert np.allclose(np.linalg.norm(light.map, axis=2), 1, atol=1e-5) and light.rgb.shape == (3,)
        assert uncast.angular_error(light.rgb, SENSOR) < 8

    def test_exposure_does_not_matter(self, method, sensor):
        bright, dark = (uncast.estimate(sensor * gain, method, encoding="raw") for gain in (1, 1 / 64))
        assert uncast.angular_error(bright, dark) < 0.02

    def test_masked_black_and_clipped_pixels_are_ignored(self, method, sensor):
        mask = np.ones(sensor.shape[:2], bool)
        mask[100:300, 50:250] = False
        lights = []
        for colour, given in (([0.9, 0.01, 0.5], mask), ([0, 0, 0], None), ([1, 0.3, 0.1], None)):
            pixels = np.where(mask[..., None], sensor, np.float32(colour))
            lights.append(uncast.estimate(pixels, method, encoding="raw", mask=given))
        assert max(uncast.angular_error(light, lights[0]) for light in lights) < 1e-3

    @pytest.mark.parametrize("value", [0, 255])
    def test_a_frame_without_evidence_is_left_alone(self, method, value):
        pixels = np.full((9, 9, 3), value, np.uint8)
        assert uncast.estimate(pixels, method, encoding="raw").confidence == 0
        assert np.array_equal(uncast.correct(pixels, method, encoding="raw"), pixels)

    def test_one_pixel(self, method):
        assert np.isfinite(uncast.estimate(np.array([[[90, 200, 70]]], np.uint8), method, encoding="raw").rgb).all()

    def test_local_says_whether_to_give_a_map(self, method, sensor):
        assert uncast.estimate(sensor, method, encoding="raw", local=False).map.shape == (1, 1, 3)
        assert min(uncast.estimate(sensor, method, encoding="raw", local=True).map.shape[:2]) > 1


def test_the_formula_gives_the_classic_methods():
    pixels = scene() * SENSOR
    flat = pixels.reshape(-1, 3).astype(float)
    expected = {
        "gray-world": flat.mean(0),
        "white_patch": flat.max(0),
        "shades-of-grey:p=3": (flat**3).mean(0) ** (1 / 3),
    }
    for method, rgb in expected.items():
        assert uncast.angular_error(uncast.estimate(pixels, method, encoding="raw"), rgb) < 1e-3
    assert uncast.angular_error(uncast.estimate(pixels, "shades-of-grey", encoding="raw", p=1), flat.mean(0)) < 1e-3


@pytest.mark.parametrize("method", ["grey-edge", "grey-edge-2"])
def test_edges_ignore_an_even_veil(method):
    pixels = scene()[..., :1] * SENSOR + np.float32([0.3, 0, 0])
    assert uncast.angular_error(uncast.estimate(pixels, method, encoding="raw"), SENSOR) < 0.05


def test_the_greyness_index_finds_the_grey_part():
    rng = np.random.default_rng(0)
    pixels = rng.uniform(0.1, 0.6, (90, 90, 3)) * [1, 0.3, 0.2]
    pixels[:30, :30] = rng.uniform(0.1, 0.6, (30, 30, 1))
    assert uncast.angular_error(uncast.estimate(pixels * SENSOR, "greyness-index", encoding="raw"), SENSOR) < 0.01


def test_auto_removes_a_cast_and_leaves_a_good_photo(balanced, warm):
    assert difference(uncast.correct(warm), balanced).mean() < 0.45 * difference(warm, balanced).mean()
    assert difference(uncast.correct(balanced), balanced).mean() < 4


@pytest.mark.parametrize("colour", [(255, 0, 0), (200, 120, 40)])
def test_auto_leaves_a_flat_colour(colour):
    pixels = np.full((50, 70, 3), colour, np.uint8)
    assert np.array_equal(uncast.correct(pixels), pixels)


def test_auto_leaves_black_and_white(balanced):
    pixels = balanced[..., [1, 1, 1]].copy()
    assert np.array_equal(uncast.correct(pixels), pixels)


def test_auto_ignores_orientation_and_size(warm):
    light = uncast.estimate(warm[:400])
    assert 0 < light.confidence < 1
    for turn in range(2, 9):
        assert uncast.angular_error(uncast.estimate(upright(warm[:400], turn)), light) < 0.05
    assert (
        uncast.angular_error(
            uncast.estimate(PIL.Image.fromarray(warm[:400]).resize((3584, 2800), PIL.Image.Resampling.BILINEAR)), light
        )
        < 1
    )


def test_the_light_does_not_jump_where_the_brighter_side_changes(monkeypatch):
    model = load_model("auto-raw")
    # As unlike its mirror as can be.
    monkeypatch.setattr(model, "run", lambda pixels: {"light": pixels[:1, :1], "facts": np.zeros(4)})
    pixels = np.linspace(0.8, 0.2, 64)[:, None, None] * np.linspace([0.5, 1, 1], [1, 1, 0.5], 64)
    tilts = np.linspace(-0.05, 0.05, 41)[:, None, None] * np.linspace(-1, 1, 64)[:, None]
    lights = np.array([uncast.estimate(pixels * (1 + tilt), model, encoding="raw").rgb for tilt in tilts])
    assert uncast.angular_error(lights[1:], lights[:-1]).max() < uncast.angular_error(lights[0], lights[-1]) / 5


def test_auto_maps_two_lights(sensor):
    share = np.linspace(-3, 4, sensor.shape[1], dtype=np.float32).clip(0, 1)[None, :, None]
    gains = (1 - share) * np.float32([1.4, 1, 0.6]) + share * np.float32([0.85, 1, 1.25])
    truth = uncast.Illuminant(np.broadcast_to(gains * SENSOR, sensor.shape))
    single, mapped = (uncast.estimate(sensor * gains, encoding="raw", local=local) for local in (False, True))
    assert uncast.angular_error(mapped, truth) < 0.85 * uncast.angular_error(single, truth)


def test_fc4_gives_its_confidence_map(sensor):
    light = uncast.estimate(sensor, "fc4", encoding="raw")
    assert light.confidence_map.size > 1 and light.confidence_map.sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("method", ["googlenet", "fc4", "mem"])
def test_sensor_models_refuse_finished_photos(method, warm):
    with pytest.raises(uncast.UncastError, match="trained on sensor RGB"):
        uncast.estimate(warm, method)


def test_a_function_is_a_method(warm):
    assert np.array_equal(uncast.correct(warm, lambda preview: uncast.Illuminant(WARM)), uncast.correct(warm, WARM))


def test_black_and_white_photos_have_no_say_in_a_shared_light(warm):
    photos = [warm[..., 1], warm[..., [1, 1, 1]].copy(), warm]
    assert uncast.angular_error(uncast.estimate_shared(photos), uncast.estimate(warm)) < 0.01


@pytest.mark.parametrize("option", [{"local": True}, {"mask": np.ones((4, 4))}, {"region": (0, 0, 2, 2)}])
def test_a_given_light_refuses_options_that_would_do_nothing(option):
    with pytest.raises(uncast.UncastError, match="applied as it is"):
        uncast.correct(np.ones((4, 4, 3), np.uint8), WARM, **option)


def test_a_mask_file_is_read_again_when_it_changes(warm, tmp_path):
    mask = np.zeros(warm.shape[:2], np.uint8)
    for part in (np.s_[:100], np.s_[:, :100]):
        mask[part] = 255
        PIL.Image.fromarray(mask).save(tmp_path / "mask.png")
        by_file, by_array = (uncast.estimate(warm, "grey-world", mask=m) for m in (tmp_path / "mask.png", mask))
        assert np.array_equal(by_file.rgb, by_array.rgb)


def test_a_shared_light_ignores_an_odd_photo():
    photos = [scene(seed=seed) * SENSOR for seed in range(5)] + [scene() * np.float32([1, 0.2, 0.1])]
    assert uncast.angular_error(uncast.estimate_shared(photos, "grey-world", encoding="raw"), SENSOR) < 0.7


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("grey-wrld", "did you mean grey-world"),
        ("pca:p=2", "unknown option"),
        ("auto:p=2", "no parameter"),
        ("grey-edge:p=0", "at least 1"),
        ("as-shot", "RAW"),
    ],
)
def test_bad_methods_are_explained(method, message, warm):
    with pytest.raises(uncast.UncastError, match=message):
        uncast.estimate(warm, method)


def test_bad_model_files_are_explained(tmp_path, warm):
    good = (FOLDER / "auto-photo.onnx").read_bytes()
    foreign, newer = onnx.load_from_string(good), onnx.load_from_string(good)
    foreign.ClearField("metadata_props")
    newer.metadata_props[0].value = json.dumps({"format": 99})
    cases = {
        "damaged": good[:5000],
        "not a model": b"",
        "no model card": foreign.SerializeToString(),
        "newer": newer.SerializeToString(),
    }
    for index, (message, data) in enumerate(cases.items()):
        (path := tmp_path / f"{index}.onnx").write_bytes(data)
        with pytest.raises(uncast.UncastError, match=f"{index}.onnx.*{message}"):
            uncast.estimate(warm, path)


def test_a_model_can_be_sent_to_another_process(warm):
    model = pickle.loads(pickle.dumps(load_model("auto-photo")))
    assert np.array_equal(uncast.estimate(warm, model).map, uncast.estimate(warm).map)


def test_shipped_models_are_small_and_credit_their_data():
    sizes = {path.stem: path.stat().st_size for path in FOLDER.glob("*.onnx")}
    assert sum(size for name, size in sizes.items() if name.startswith("auto")) < 16e6 and sum(sizes.values()) < 36e6
    for name in sizes:
        card = load_model(name).card
        assert card.data and all(entry["credit"] != "Not stated." for entry in card.data)

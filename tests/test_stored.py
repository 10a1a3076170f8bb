"""What users stored with a release opens in every later one. The files in stored/ are never made again."""

from pathlib import Path

import numpy as np
import pytest

import uncast
from uncast import datasets
from uncast.training import recipe
from uncast.training.networks.building import build

FIRST = Path(__file__).parent / "stored/1"
SECOND = FIRST.with_name("2")


def test_a_saved_light():
    light = uncast.load_light(FIRST / "light.json")
    assert np.allclose(light.map, [[[0.6, 0.8, 0], [0, 0.6, 0.8]]], atol=1e-5)
    assert (light.confidence, light.encoding) == (0.5, "srgb") and np.array_equal(light.to_srgb, np.eye(3))


def test_labels():
    first, second = datasets.load(FIRST)
    assert (second.camera, second.fold, second.image().black, second.image().white) == ("two", "2", 64, 4095)
    assert first.light().gains == pytest.approx([2, 1, 1 / 0.7])


def test_a_model_runs():
    light = uncast.Model(FIRST / "model.onnx")(datasets.load(FIRST)[0].preview(64))
    assert uncast.angular_error(light, [0.3906, 0.7857, 0.4797]) < 0.2


def test_a_recipe_can_go_on_from_its_model():
    settings = recipe.load(str(FIRST / "recipe.toml"))
    assert (settings.stages, settings.channels, settings.steps) == ("histogram", 8, 20)
    assert build(settings, False, FIRST / "model.onnx").members[0][0].votes.weight.any()


def test_a_model_brings_its_shape_to_a_recipe_that_has_another():
    settings = recipe.load(f"raw:start={FIRST / 'model.onnx'}")
    assert (settings.stages, settings.channels, settings.members) == ("histogram", 8, 1)


def test_a_model_and_a_recipe_of_format_2():
    model, settings = uncast.Model(SECOND / "model.onnx"), recipe.load(str(SECOND / "recipe.toml"))
    light = model(datasets.load(FIRST)[0].preview(64))
    assert (model.card.format, model.card.facts) == (2, ["mixed"]) and 0 < light.mixed < 1
    assert uncast.angular_error(light, [0.3926, 0.7881, 0.474]) < 0.2
    assert datasets.load(FIRST)[0].id in model.card.training_ids
    assert settings.steadiness == 0.5 and build(settings, False, SECOND / "model.onnx").members[0][0].votes.weight.any()


def test_a_saved_veil():
    light = uncast.load_light(SECOND / "veil.json")
    assert (
        light.veil.tolist() == [[0.3, 0.1, 0.15], [0.95, 0.9, 0.75], [1.2, 1, 0.9], [0.2, 0, 0]] and light.mixed == 0.25
    )

"""Saved lights, and means of lights."""

from pathlib import Path

import numpy as np
import pytest
from conftest import WARM

import uncast
from uncast.colour import spaces
from uncast.colour.curves import SRGB
from uncast.core import averaging


def test_a_light_stored_in_format_2_keeps_its_greys():
    light = uncast.load_light(Path(__file__).parent / "stored/2/light.json")
    assert light.gains == pytest.approx([1 / 1.2, 1, 1 / 0.7]) and light.greys.shape == (3, 3)
    fixed = uncast.correct(SRGB.encode(light.greys)[None], light, encoding="srgb")
    assert np.ptp(fixed, axis=2).max() < 1.5 / 255


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ('"encoding": "SRGB"', "unknown encoding"),
        ('"greys": [1, 2]', "greys"),
        ('"format": 99', "newer"),
        ('"weights": [[1, 2]]', "weights"),
        ('"weights": [[-1]]', "weights"),
    ],
)
def test_a_bad_saved_light_is_explained(tmp_path, fields, message):
    (path := tmp_path / "light.json").write_text(f'{{"rgb": [1, 1, 1], {fields}}}')
    with pytest.raises(uncast.UncastError, match=f"light.json.*{message}"):
        uncast.load_light(path)


def test_a_mean_is_taken_in_one_space_and_cell_by_cell():
    warm = uncast.Illuminant(WARM, to_srgb=np.eye(3))
    assert averaging.distance(averaging.mean([warm, warm.in_space(spaces.to_srgb(spaces.BT2020))]), warm) < 1e-6
    halves = uncast.Illuminant(np.array([[WARM, 1 / WARM]]))
    blended = averaging.blend(warm, halves, 0.25)
    assert uncast.angular_error(blended.map[0], 0.75 * warm.rgb + 0.25 * halves.map[0]).max() < 1e-3

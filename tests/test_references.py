"""The shipped weights give the answers that were stored with them. Run this file to store them again."""

import json
from pathlib import Path

import numpy as np
import pytest
import skimage.data

import uncast
from uncast.colour.curves import SRGB

STORED = Path(__file__).with_name("references.json")
TOLERANCE = 2e-3


def answers():
    """Through the whole path, from pixels that no decoder has touched."""
    linear = SRGB.decode(skimage.data.astronaut() / 255)
    sensor, warm = linear * [0.5, 0.9, 0.4], SRGB.encode(linear * [1, 0.75, 0.4])
    faded = SRGB.encode((linear + 0.01) ** [0.42, 0.85, 0.7] * [0.92, 0.82, 0.66])
    lights = {name: uncast.estimate(sensor, name, encoding="raw") for name in ("auto", "googlenet", "fc4", "mem")}
    lights["auto, local"] = uncast.estimate(sensor, local=True, encoding="raw")
    lights["photo"] = uncast.estimate(warm, encoding="srgb")
    lights["photo, local"] = uncast.estimate(warm, local=True, encoding="srgb")
    colours = np.array([[[0.9, 0.7, 0.4], [0.2, 0.5, 0.3], [0.4, 0.3, 0.8]]])
    return {name: light.upsampled(2, 2) for name, light in lights.items()} | {
        "veil": uncast.estimate(faded, encoding="srgb").veil,
        "correction": uncast.correct(colours, (1.4, 1, 0.5), encoding="srgb"),
    }


def test_the_shipped_weights_give_their_stored_answers():
    stored = json.loads(STORED.read_text())
    found = answers()
    assert found.keys() == stored.keys()
    for name, values in found.items():
        assert values.ravel().tolist() == pytest.approx(stored[name], abs=TOLERANCE), name


if __name__ == "__main__":
    lines = [f' "{name}": {values.astype(float).ravel().round(5).tolist()}' for name, values in answers().items()]
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")

import json
import pickle
import subprocess
import sys
from dataclasses import fields

import numpy as np
import PIL.Image
import pytest
from conftest import WARM, difference

import uncast
from uncast import Edit

GREY_EDGE = {"method": "grey-edge"}
CHANGES = {
    # An option: what it is set to, and the other options that it needs.
    "method": ("white-patch", {}),
    "local": (True, {"method": "grey-world"}),
    "region": ((10, 10, 20, 20), {}),
    "mask": ("mask.png", {"method": "grey-world"}),
    "p": (1, GREY_EDGE),
    "sigma": (9, GREY_EDGE),
    "order": (0, GREY_EDGE),
    "percent": (40, {"method": "pca"}),
    "threshold": (0.05, {"method": "greyness-index"}),
    "reference": ("other.png", {}),
    "light": ("light.json", {}),
    "kelvin": (9000, {}),
    "tint": (40, {"kelvin": 5000}),
    "strength": (0.5, {}),
    "warmth": (20, {}),
    "encoding": ("linear", {"method": "grey-world"}),
    "black": (30, {}),
    "white": (200, {}),
}


@pytest.fixture
def folder(tmp_path, monkeypatch, balanced):
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(np.arange(128) < 30 * np.ones((128, 1))).save("mask.png")
    PIL.Image.fromarray(balanced[::4, ::4]).save("other.png")
    uncast.save_light(uncast.Illuminant([1, 1.4, 1]), "light.json")


def test_every_option_is_tried_here():
    assert {each.name for each in fields(Edit)} - set(CHANGES) == {"chart"}  # It has tests of its own.


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("name", CHANGES)
def test_each_option_changes_the_result_and_survives_saving(name, warm):
    value, others = CHANGES[name]
    pixels, options = warm[::4, ::4], others | {name: value}
    changed = uncast.correct(pixels, **options)
    assert difference(changed, uncast.correct(pixels, **others)).mean() > 0.2
    saved = json.dumps(Edit.of(**options).to_dict())
    for edit in (Edit.from_dict(json.loads(saved)), pickle.loads(pickle.dumps(Edit.of(**options)))):
        assert np.array_equal(uncast.correct(pixels, edit), changed)


def test_a_light_is_saved_whole_in_an_edit(warm):
    light = uncast.estimate(warm, "grey-world", local=True)
    edit = Edit.from_dict(json.loads(json.dumps(Edit(warmth=9).with_light(light).to_dict())))
    assert difference(uncast.correct(warm, edit), uncast.correct(warm, light, warmth=9)).max() <= 1


@pytest.mark.parametrize("method", ["auto", WARM, uncast.Illuminant(WARM), Edit()])
@pytest.mark.parametrize("pixels", [np.ones((4, 4, 3), np.uint8), np.ones((4, 4), np.uint8)])
def test_a_misspelt_option_is_refused(method, pixels):
    with pytest.raises(uncast.UncastError, match="did you mean strength"):
        uncast.correct(pixels, method, strenght=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"light": WARM, "p": 2}, "applied as it is"),
        ({"method": WARM, "percent": 2}, "applied as it is"),
        ({"method": WARM, "light": WARM}, "twice"),
        ({"kelvin": 3000, "local": True}, "applied as it is"),
        ({"kelvin": 3000, "reference": "a.jpg"}, "choose one"),
        ({"reference": "a.jpg", "local": True}, "map"),
        ({"tint": 5}, "goes with kelvin"),
        ({"kelvin": 100}, "from 1500"),
        ({"region": "1,2,3,4", "method": "pca"}, "measured directly"),
        ({"chart": True, "local": True}, "measured directly"),
        ({"region": "1,2,3"}, "whole pixels"),
        ({"region": (1.5, 2, 3, 4)}, "whole pixels"),
        ({"region": 7}, "whole pixels"),
        ({"strength": "1"}, "a number"),
        ({"strength": None}, "a number"),
        ({"local": "no"}, "true or false"),
        ({"method": 3}, "a method is"),
        ({"light": 3}, "a light is"),
        ({"mask": 3}, "a mask is"),
        ({"reference": 3}, "a reference is"),
    ],
)
def test_wrong_options_are_explained(options, message):
    with pytest.raises(uncast.UncastError, match=message):
        Edit.of(**options)


def test_an_estimate_refuses_controls(warm):
    with pytest.raises(uncast.UncastError, match="option of correct"):
        uncast.estimate(warm, warmth=5)


def test_an_edit_needs_no_numpy():
    code = "import sys, uncast; uncast.Edit(region='1,2,3,4').to_dict(); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)

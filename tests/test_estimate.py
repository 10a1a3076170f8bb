"""Ways to give the light, and what `estimate` prints."""

import csv
import dataclasses
import io
import json
import os
import shutil
import subprocess

import numpy as np
import PIL.Image
import pytest
from conftest import WARM
from shoots import COMMAND
from skimage.color import deltaE_ciede2000, rgb2lab

import uncast
from uncast.colour import spaces


def test_ways_to_give_the_light(run, warm, tmp_path):
    (tmp_path / "in").mkdir()
    a, b, mask = tmp_path / "in/a.png", tmp_path / "in/b.png", tmp_path / "mask.png"
    PIL.Image.fromarray(warm[:256]).save(a)
    PIL.Image.fromarray(warm[256:]).save(b)
    top_left = np.zeros((256, 512), bool)
    top_left[:128, :256] = True
    PIL.Image.fromarray(top_left[::2, ::2]).save(mask)
    assert run("estimate", a, "--save", tmp_path / "light.json")[0] == 0
    expected = {
        ("--reference", a): uncast.estimate(a),
        ("--light", tmp_path / "light.json"): uncast.estimate(a),
        ("--reference", a, "--region", "400,20,30,30"): uncast.estimate(a, region=(400, 20, 30, 30)),
        ("--region", "400,20,30,30", "--region", "9,9,9,9"): uncast.estimate(b, region=[(400, 20, 30, 30), (9,) * 4]),
        ("--shared",): uncast.estimate_shared([a, b]),
        ("--kelvin", 4000, "--tint", -5): uncast.Illuminant.from_kelvin(4000, -5),
        ("--mask", mask, "-m", "grey-world"): uncast.estimate(b, "grey-world", mask=top_left),
        ("-m", "grey-edge", "--p", 2, "--sigma", 1): uncast.estimate(b, "grey-edge", p=2, sigma=1),
    }
    for options, light in expected.items():
        assert run("correct", tmp_path / "in", "-o", tmp_path / "out", *options)[0] == 0
        assert np.array_equal(uncast.read(tmp_path / "out/b.png").pixels, uncast.correct(b, light).pixels), options


def test_a_saved_light_crosses_colour_spaces_and_cameras(tmp_path):
    def grey_card(encoding, matrix):
        return uncast.Image(np.tile(np.linalg.solve(matrix, WARM) * 0.2, (4, 4, 1)), encoding, matrix=matrix)

    sensors = [np.array([[4.0, -0.9, 0.1], [-0.4, 1.6, -0.6], [0.1, -0.5, 2.2]]), np.diag([2.5, 1, 1.3])]
    for encoding, matrices in (
        ("linear", [spaces.to_srgb(spaces.DISPLAY_P3), spaces.to_srgb(spaces.BT2020)]),
        ("raw", sensors),
    ):
        uncast.save_light(uncast.estimate(grey_card(encoding, matrices[0]), "grey-world"), tmp_path / "light.json")
        fixed = uncast.correct(grey_card(encoding, matrices[1]), tmp_path / "light.json")
        assert uncast.angular_error(fixed.pixels[0, 0], [1, 1, 1]) < 0.01
    with pytest.raises(uncast.UncastError, match="balanced once already"):
        uncast.correct(np.ones((2, 2, 3), np.uint8), tmp_path / "light.json")


def test_a_light_file_of_format_1_opens(tmp_path):
    (tmp_path / "l.json").write_text(
        '\ufeff{"format": 1, "rgb": [0.6, 0.8, 0], "confidence": 0.5, "encoding": "srgb", "weights": [[1, 0]],'
        ' "to_srgb": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "map": [[[0.6, 0.8, 0], [0, 0.6, 0.8]]]}'
    )
    light = uncast.load_light(tmp_path / "l.json")
    assert (light.map.shape, light.confidence, light.encoding) == ((1, 2, 3), 0.5, "srgb")
    assert np.allclose(light.rgb, [0.6, 0.8, 0])


def test_estimate_prints_data(run, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(photo, "=cmd().jpg")
    light = uncast.estimate(photo)
    status, text, _ = run("estimate", "photo.jpg", "missing.jpg", "--json")
    assert status == 1 and json.loads(text)[0].items() > light.summary().items()
    rows = list(csv.DictReader(io.StringIO(run("estimate", ".", "--csv")[1])))
    assert [row["file"] for row in rows] == ["'=cmd().jpg", "photo.jpg"] and int(rows[1]["kelvin"]) == round(
        light.kelvin
    )
    assert f"{light.rgb[0]:.4f}" in run("estimate", "photo.jpg")[1]
    for _ in range(2):
        assert run("estimate", "photo.jpg", "--local", "--map", "map.png")[0] == 0
    red, _, blue = np.asarray(PIL.Image.open("map.png")).mean((0, 1))
    assert red > blue + 20


def test_every_field_of_an_edit_is_an_option_of_both_verbs(run):
    for verb in ("correct", "estimate"):
        words = run(verb, "--help")[1].split()
        assert [field.name for field in dataclasses.fields(uncast.Edit) if f"--{field.name}" not in words] == []


def test_a_region_does_not_swallow_the_source(run, photo):
    (row,) = json.loads(run("estimate", "--json", "--region", "200,10,9,9", photo)[1])
    assert row["rgb"] == uncast.estimate(photo, region=(200, 10, 9, 9)).summary()["rgb"]


def test_move_is_the_colour_difference_that_correct_makes(run, photo):
    def move(*options):
        return json.loads(run("estimate", photo, "--json", "--kelvin", 4000, *options)[1])[0]["move"]

    before = uncast.read(photo).pixels
    actual = deltaE_ciede2000(rgb2lab(before), rgb2lab(uncast.correct(before, kelvin=4000))).mean()
    assert move() == pytest.approx(actual, rel=0.15) and move("--strength", 0) == 0
    assert 0.3 * move() < move("--strength", 0.5) < 0.7 * move()


@pytest.mark.parametrize("mixed", [0.2, 0.9])
def test_mixed_light_is_pointed_out(run, photo, monkeypatch, mixed):
    summary = uncast.Illuminant.summary
    monkeypatch.setattr(uncast.Illuminant, "summary", lambda light: summary(light) | {"mixed": mixed})
    _, text, errors = run("estimate", photo, "--csv")
    assert next(csv.DictReader(io.StringIO(text)))["mixed"] == str(mixed) and ("--local" in errors) == (mixed > 0.5)


def test_names_cannot_steer_the_terminal(run, photo, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    shutil.copy(photo, folder / "a\x1b[2J\x9b\u202e.jpg")
    (folder / "b\x1b]0;x\x07.jpg").write_text("damaged")
    for words in (["estimate"], ["estimate", "--csv"], ["estimate", "--json"], ["correct", "--dry-run", "-o", "o/"]):
        _, text, errors = run(*words, folder)
        assert "[2J" in text and "]0;x" in errors and not set(text + errors) & set("\x1b\x9b\x07\u202e")


def test_csv_is_utf8_in_any_locale(photo, tmp_path):
    shutil.copy(photo, tmp_path / "写真é.jpg")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    text = subprocess.check_output([*COMMAND, "estimate", tmp_path / "写真é.jpg", "--csv"], env=environment)
    assert "写真é.jpg" in text.decode("utf-8")


def test_list(run):
    assert "greyness-index" in run("list")[1]
    assert json.loads(run("list", "auto-raw")[1])["domain"] == "raw"

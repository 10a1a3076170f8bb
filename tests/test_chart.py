"""Finding a colour chart, and making its greys neutral."""

import csv

import numpy as np
import pytest
import skimage.data
from charts import card, photographed, placed
from conftest import WARM, difference, scene
from dngs import DAYLIGHT, FROM_SRGB, dng, mosaic
from skimage.color import rgb2lab

import uncast
from uncast.colour.curves import SRGB
from uncast.estimators.chart import NoChart
from uncast.estimators.chart.search import COLOURS

ROOM = scene(300, 400)


def chromas(pixels, places):
    """CIELAB chroma of the mean around each (row, column) of 8-bit pixels."""
    means = [pixels[row - 3 : row + 4, column - 3 : column + 4].mean(axis=(0, 1)) for row, column in places]
    return np.hypot(*rgb2lab(np.array(means) / 255)[:, 1:].T)


@pytest.mark.parametrize(
    "pose",
    [
        {},
        {"degrees": 90, "step": 40},
        {"degrees": 200, "tilt": (45, 0)},
        {"degrees": 315, "tilt": (-30, 40)},
        {"degrees": 20, "step": 16, "centre": (0.25, 0.75)},
    ],
)
@pytest.mark.parametrize("light", [WARM, (0.5, 1, 1.4)])
def test_every_grey_comes_out_neutral_at_any_angle(pose, light):
    linear, greys = placed(card(), ROOM, **pose)
    photo = photographed(linear * light * 0.7 + [0, 0.004, 0.008])  # The shadows have a tint of their own.
    assert chromas(photo, greys).max() > 15
    assert chromas(uncast.correct(photo, chart=True), greys).max() < 2


def test_a_mirrored_chart_with_a_blown_white():
    linear, greys = placed(card()[:, ::-1], ROOM)
    assert chromas(uncast.correct(photographed(linear * [1.5, 1.35, 1.15]), chart=True), greys).max() < 2


def test_a_thumb_on_a_grey_is_not_made_neutral():
    colours = SRGB.decode(COLOURS)
    colours[20] = 0.55, 0.3, 0.2
    linear, greys = placed(card(colours), ROOM)
    result = chromas(uncast.correct(photographed(linear * WARM * 0.7), chart=True), greys)
    assert result[2] > 12 and np.delete(result, 2).max() < 2


@pytest.mark.parametrize("patch", [0, 18, 23])
def test_a_covered_patch_and_light_that_falls_off_do_not_hide_the_chart(patch):
    colours = SRGB.decode(COLOURS)
    colours[patch] = (0.1, 0.05, 0.03) if patch == 18 else (0.6, 0.36, 0.27)
    flat = card(colours)
    linear, greys = placed(flat * np.geomspace(1, 0.3, flat.shape[1])[:, None], ROOM, degrees=10)
    assert chromas(uncast.correct(photographed(linear * WARM * 0.7), chart=True), greys[1:5]).max() < 2


def test_a_chart_in_a_raw():
    light = np.array([0.7, 1, 0.35])
    sensor = placed(card(), ROOM, degrees=30)[0] @ FROM_SRGB.T / DAYLIGHT * light * 0.3
    assert uncast.angular_error(uncast.estimate(uncast.read(dng(mosaic(sensor))), chart=True).rgb, light) < 0.3


def test_the_ramp_serves_other_photos_and_follows_the_strength(tmp_path):
    linear, greys = placed(card(), ROOM)
    photo = photographed(linear * WARM * 0.7 + [0, 0.004, 0.008])
    uncast.write(uncast.Image(photo), tmp_path / "chart.png")
    assert chromas(uncast.correct(photo, reference=tmp_path / "chart.png", chart=True), greys).max() < 2
    assert difference(uncast.correct(photo, chart=True, strength=0), photo).max() <= 1


def test_other_grids_are_not_charts():
    rng = np.random.default_rng(0)
    cards = [card(rng.permutation(SRGB.decode(COLOURS))) for _ in range(5)] + [card(np.full((24, 3), 0.5))]
    cards.append(card(SRGB.decode(COLOURS).mean(axis=1, keepdims=True) * [1, 0.7, 0.3]))  # Its shades, in one hue.
    photos = [photographed(placed(each, ROOM)[0]) for each in cards]
    plain = [np.full((*shape, 3), value, np.uint8) for shape in ((1, 1), (2, 700), (64, 64)) for value in (0, 99)]
    for photo in (*photos, *plain, skimage.data.astronaut()):
        with pytest.raises(NoChart, match="no 24-patch"):
            uncast.estimate(photo, chart=True)


def test_phone_photos_of_a_chart(files):
    places = {}
    for row in csv.DictReader((files / "charts/greys.csv").read_text().splitlines()):
        places.setdefault(row["file"], []).append((int(row["y"]), int(row["x"])))
    for name, greys in places.items():
        assert chromas(uncast.correct(files / "charts" / name, chart=True).pixels, greys).mean() <= 2, name


def test_no_chart_is_seen_in_ordinary_scenes(files):
    for path in files.glob("scenes/*/*"):
        with pytest.raises(NoChart, match=path.name):
            uncast.estimate(path, chart=True)

"""From files to batches: pairs, ids, the store, views and simulators."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import uncast
from uncast import datasets
from uncast.colour.curves import SRGB
from uncast.training import recipe
from uncast.training.batch import Batch, facts
from uncast.training.examples import stored
from uncast.training.settings import ViewSettings
from uncast.training.simulation import lights
from uncast.training.simulation.batches import simulate
from uncast.training.simulation.camera import Camera
from uncast.training.views import Views


def even_batch(light, finished, count=64):
    light = torch.tensor(light).expand(count, 1, 1, 3)
    no = torch.zeros(count, dtype=torch.bool)
    return Batch(torch.full((count, 16, 16, 1), 0.3) * light, light, no | finished, no, facts(count), ~no)


def write_pairs(folder, photo, light, count):
    for index in range(count):
        before = photo[index * 20 :: 4, ::4]
        uncast.write(uncast.Image(before), folder / f"input/{index}.png")
        uncast.write(
            uncast.Image((uncast.correct(before, light) * 0.9).astype(np.uint8)), folder / f"truth/{index}.png"
        )
    return folder


@pytest.mark.parametrize("light", [(1.3, 1, 0.6), (0.8, 1, 1.3), (1, 1, 1)])
def test_a_pair_gives_the_light_that_its_editor_removed(balanced, light, tmp_path):
    (sample,) = datasets.load(write_pairs(tmp_path, balanced, light, 1))
    assert uncast.angular_error(sample.light().rgb, light) < 1


def test_a_studio_can_teach_its_taste(balanced, run, tmp_path):
    taste = (0.8, 1, 1.3)
    pairs = write_pairs(tmp_path / "pairs", balanced, taste, 6)
    assert run("train", "taste:batch=8,steps=60", pairs, "--holdout", 0, "-o", tmp_path / "m.onnx")[0] == 0
    before, after = (
        uncast.angular_error(uncast.estimate(balanced, m).rgb, taste) for m in ("auto", tmp_path / "m.onnx")
    )
    assert after < before / 2


def test_a_sample_is_known_by_its_content(tmp_path):
    for folder, level in (("a", 100), ("b", 101)):
        uncast.write(uncast.Image(np.full((8, 8, 3), level, np.uint8)), tmp_path / folder / "1.bmp")
    shutil.copy(tmp_path / "a/1.bmp", tmp_path / "b/2.bmp")
    first, second, copy = (datasets.Sample(path, None) for path in sorted(tmp_path.rglob("*.bmp")))
    assert first.id_in_format_1 == second.id_in_format_1 and first.id == copy.id != second.id


def test_a_view_of_the_whole_is_the_picture(dataset):
    (sample,) = samples = datasets.load(dataset)[:1]
    with stored(samples, 48, lambda *_: None) as store:
        settings = ViewSettings(size=48, aspect=64 / 48, views="cropped", flips=1)
        batch = Views(samples, store, settings).batch(2, np.random.default_rng(0))
    pixels = sample.preview(512).pixels
    assert np.allclose(batch.pixels[0], pixels / pixels.max(), 1e-3) and np.allclose(batch.truth, sample.light().rgb)


def test_rendering_can_be_undone():
    camera, sensor = Camera.random(6), 0.3 + 0.1 * torch.rand(6, 8, 8, 3)
    assert torch.allclose(camera.unrender(camera.render(sensor)), sensor, atol=1e-4)


@pytest.mark.parametrize(("name", "tolerance"), [("raw:colour=0.3", 0.01), ("raw-local", 0.01), ("teacher", 1.5)])
def test_simulated_grey_has_the_colour_of_its_label(name, tolerance):
    batch = simulate(even_batch([0.5, 1, 0.6], False), recipe.load(name))
    errors = []
    for pixels, truth in zip(batch.pixels.numpy(), batch.truth.numpy(), strict=True):
        if name == "teacher":
            pixels, truth = uncast.correct(SRGB.encode(pixels), truth[0, 0], encoding="srgb"), np.ones(3)
        errors.append(np.nanmean(uncast.angular_error(pixels, truth)) if pixels.any() else 0)
    assert np.median(errors) < tolerance and batch.truth.std(0).max() > 0.05


def test_photos_are_fine_exactly_when_they_have_no_cast():
    batch = simulate(even_batch([1.0, 1, 1], True, 256), recipe.load("photo:veils=0,mixed=0"))
    spread, fine = np.ptp(batch.truth.flatten(1).numpy(), axis=1), batch.fact("fine").numpy() == 1
    assert 50 < fine.sum() < 150 and spread[fine].max() < 1e-3 and np.median(spread[~fine]) > 0.05


def test_photos_that_may_not_be_simulated_stay_fine():
    batch = even_batch([1.0, 1, 1], True)
    shown = simulate(replace(batch, simulated=~batch.simulated), recipe.load("photo"))
    assert (shown.fact("fine") == 1).all() and (shown.fact("water") == 0).all()


def test_a_measured_map_stays_the_label_of_its_photo():
    batch = even_batch([1.0, 1, 1], False)
    light = torch.ones(64, 16, 16, 3)
    light[:, :, 8:] = torch.tensor([1.3, 1, 0.6])
    lamplit = replace(batch, pixels=batch.pixels * light, truth=light, mapped=~batch.mapped)
    shown = simulate(lamplit, recipe.load("photo-local:paint=0"))
    warmth = (shown.truth[..., 0] / shown.truth[..., 2]).log()
    assert (shown.fact("mixed") == 1).all() and (warmth[:, :, 8:] > warmth[:, :, :8]).all()
    assert np.nanmedian(uncast.angular_error(shown.pixels.numpy(), shown.truth.numpy())) < 4


def test_one_light_for_a_party_spares_what_the_flash_lit():
    purple = torch.tensor([1.5, 0.6, 1.5]).expand(1, 16, 16, 3)
    with_flash = torch.cat([purple[:, :12], torch.ones(1, 4, 16, 3)], 1)
    assert torch.allclose(lights.harmless(purple), purple[:, :1, :1])
    assert uncast.angular_error(lights.harmless(with_flash).numpy(), [1, 1, 1]).max() < 5.1


def test_keeping_all_of_the_start_changes_nothing(balanced, run, tmp_path):
    pairs = write_pairs(tmp_path / "pairs", balanced, (0.8, 1, 1.3), 2)
    assert (
        run("train", "taste:batch=4,steps=4,rate=0.02,keep=1", pairs, "--holdout", 0, "-o", tmp_path / "m.onnx")[0] == 0
    )
    cast = uncast.correct(balanced, (0.7, 1, 1.6))
    assert uncast.angular_error(uncast.estimate(cast, tmp_path / "m.onnx"), uncast.estimate(cast)) < 0.05


def test_traced_rooms_are_a_dataset_with_maps(tmp_path):
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, root / "recipes/rooms.py", tmp_path, "8", root / "docs"], check=True)
    spreads = [np.ptp(sample.light().map, axis=(0, 1)).max() for sample in datasets.load(tmp_path)]
    assert len(spreads) == 8 and np.median(spreads) > 0.05

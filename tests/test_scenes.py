"""`--consistent`, and RAW and finished photos together."""

import itertools
import json

import numpy as np
import pytest
from charts import card, photographed, placed
from conftest import scene
from dngs import DAYLIGHT, FROM_SRGB, dng, mosaic
from shoots import LAMP, SHADE, framings, room, save, under
from skimage.color import deltaE_ciede2000, rgb2lab

import uncast
from uncast.colour.curves import SRGB
from uncast.shoot import landmarks, looks, matching, scenes


def spread(lights):
    return max(uncast.angular_error(first, second) for first, second in itertools.combinations(lights, 2))


def mismatch(first, second):
    return deltaE_ciede2000(rgb2lab(first[::4, ::4]), rgb2lab(second[::4, ::4])).mean()


def scenes_of(sources, **options):
    return [found.scene for found in uncast.estimate_consistent(sources, "grey-world", **options)]


@pytest.mark.parametrize("timed", [True, False])
def test_framings_of_a_room_get_one_light_and_rooms_stay_apart(run, tmp_path, timed):
    rooms = [framings(under(room("astronaut"), LAMP)), framings(under(room("coffee"), SHADE))]
    for index, pixels in enumerate(itertools.chain(*zip(*rooms, strict=True))):  # The rooms take turns.
        save(tmp_path / f"in/{index}.jpg", pixels, 20 * index if timed else None)
    alone = json.loads(run("estimate", tmp_path / "in", "--json", "-m", "grey-world")[1])
    rows = json.loads(run("estimate", tmp_path / "in", "--json", "-m", "grey-world", "--consistent")[1])
    assert [row["scene"] for row in rows] == [1, 2] * 5
    for start in (0, 1):
        assert spread([row["rgb"] for row in rows[start::2]]) < 1 < spread([row["rgb"] for row in alone[start::2]])
    _, text, errors = run("correct", tmp_path / "in", "-o", tmp_path / "out", "-m", "grey-world", "--consistent")
    assert [line.split()[0] for line in text.splitlines()] == ["scene", *"12" * 5] and "2 scenes" in errors
    assert (
        "10 skipped" in run("correct", tmp_path / "in", "-o", tmp_path / "out", "-m", "grey-world", "--consistent")[2]
    )
    expected = uncast.correct(tmp_path / "in/3.jpg", rows[3]["rgb"]).pixels
    assert mismatch(uncast.read(tmp_path / "out/3.jpg").pixels, expected) < 1.5


def test_one_room_under_two_lamps_is_two_scenes(tmp_path):
    photos = [pixels for light in (LAMP, SHADE) for pixels in framings(under(room("astronaut"), light))]
    assert scenes_of(photos) == [1] * 5 + [2] * 5
    moments = [
        save(tmp_path / f"{i}.jpg", pixels, i, shutter=0.1 if i < 5 else 0.01) for i, pixels in enumerate(photos)
    ]
    assert scenes_of(moments) == [1] * 5 + [2] * 5


def test_without_times_two_places_of_the_same_colours_stay_apart():
    """An upturned photo shares no landmarks with the upright one, and has its very colours."""
    upright, upturned = list(framings(room("astronaut"))), list(framings(room("astronaut")[::-1]))
    assert scenes_of(upright + upturned) == [1] * 5 + [2] * 5


def test_neighbours_are_joined_only_where_the_order_follows_the_shoot():
    first, second = list(framings(room("coffee"))), list(framings(room("rocket")))
    strays = room("astronaut"), room("astronaut")[::-1, 130:]
    assert scenes_of([*first, *second, *strays])[-2:] == [3, 3]
    assert scenes_of([*itertools.chain(*zip(first, second, strict=True)), *strays])[-2:] == [3, 4]


def test_a_long_pause_starts_a_scene_and_scenes_are_numbered_by_time(tmp_path):
    paths = [save(tmp_path / f"{time}.jpg", room("coffee"), time) for time in (9000, 0, 9030, 60)]
    assert scenes_of(paths) == [2, 1, 2, 1]


def test_views_that_do_not_overlap_are_joined_by_time_and_camera(tmp_path):
    left, right = np.split(under(room("chelsea"), LAMP)[:, :450], 2, axis=1)
    first = save(tmp_path / "a.jpg", left, 0)
    assert scenes_of([first, save(tmp_path / "b.jpg", right, 20)]) == [1, 1]
    assert scenes_of([first, save(tmp_path / "c.jpg", right, 20, "Another")]) == [1, 2]
    assert scenes_of([first, save(tmp_path / "d.jpg", under(right, (0.6, 1, 2)), 20)]) == [1, 2]


@pytest.mark.parametrize("drift", [(1.04, 1, 0.95), (0.75, 1, 1.5)])
def test_a_camera_that_changes_its_balance_gives_matching_results(tmp_path, drift):
    sensor = uncast.read(dng(mosaic(SRGB.decode(room("astronaut") / 255) @ FROM_SRGB.T * 0.3)))

    def shot(cast):
        return (uncast.correct(sensor, DAYLIGHT / cast).pixels >> 8).astype(np.uint8)

    warm = np.array([1.15, 1, 0.8])
    first, second = shot(warm)[:400, :400], shot(warm * drift)[100:, 100:]
    paths = save(tmp_path / "a.jpg", first, 0), save(tmp_path / "b.jpg", second, 30)
    (one, light), (other, its_light) = uncast.estimate_consistent(paths, "grey-world")

    def common(lights):
        return mismatch(uncast.correct(first, lights[0])[100:, 100:], uncast.correct(second, lights[1])[:300, :300])

    assert one == other and common([light, its_light]) < 0.6 * common([light, light])


def test_a_sure_estimate_outweighs_unsure_ones():
    image, sure = uncast.Image(room("coffee")), uncast.Illuminant(LAMP, confidence=0.9, encoding="srgb")
    lights = [sure, *[uncast.Illuminant(SHADE, confidence=0.2, encoding="srgb")] * 2]
    seen = [looks.look(image, light.measured_in(image.space)) for light in lights]
    assert uncast.angular_error(matching.consistent(seen, [1, 1, 1])[2], sure) < 1


def test_comparisons_grow_linearly(monkeypatch):
    look, calls = looks.look(uncast.Image(room("coffee")), uncast.estimate(room("coffee"), "grey-world")), []
    monkeypatch.setattr(landmarks, "motion", lambda *pair: calls.append(pair))
    assert set(scenes.group([look] * 400)) == {1} and len(calls) < 12 * 400


def test_odd_photos_do_not_upset_a_shoot():
    odd = [np.zeros((1, 1, 3), np.uint8), np.full((3, 900, 3), 255, np.uint8), room("coffee")[..., 1], room("coffee")]
    found = uncast.estimate_consistent(odd)
    assert len(found) == 4 and np.array_equal(uncast.correct(odd[2], found[2].light), odd[2])
    assert uncast.estimate_consistent([]) == []
    with pytest.raises(uncast.UncastError, match=r"missing\.jpg"):
        uncast.estimate_consistent(["missing.jpg"])


@pytest.mark.parametrize("way", ["--consistent", "--shared", "--reference"])
def test_raw_and_jpeg_of_one_shoot_come_out_alike(run, tmp_path, way):
    lit = SRGB.decode(room("astronaut") / 255) @ FROM_SRGB.T * [1.2, 1, 0.75] * 0.4
    (tmp_path / "in").mkdir()
    (raw := tmp_path / "in/a.dng").write_bytes(dng(mosaic(lit)))
    as_shot = (uncast.correct(raw, "as-shot").pixels >> 8).astype(np.uint8)
    save(tmp_path / "in/b.jpg", as_shot[:380, 100:])
    options = [way, raw] if way == "--reference" else [way]
    assert run("correct", tmp_path / "in", "-o", tmp_path / "out", "-m", "grey-world", *options)[0] == 0
    developed = uncast.read(tmp_path / "out/a.tif").pixels[:380, 100:]
    before = mismatch(developed, as_shot[:380, 100:])
    assert before > 5 and mismatch(developed, uncast.read(tmp_path / "out/b.jpg").pixels) < before / 2


def test_a_chart_sets_its_scene(run, tmp_path):
    pixels = photographed(placed(card(), scene(240, 320) * 0.1, step=40)[0] * LAMP * 0.7)
    chart = save(tmp_path / "in/0.jpg", pixels, 0)
    for index, pixels in enumerate(itertools.islice(framings(under(room("rocket"), LAMP)), 2), 1):
        save(tmp_path / f"in/{index}.jpg", pixels, 200 + index)
    later = save(tmp_path / "in/3.jpg", room("coffee"), 9000)
    _, text, errors = run("estimate", tmp_path / "in", "--json", "--consistent", "--chart")
    rows, measured = json.loads(text), uncast.estimate(chart, chart=True)
    assert [row["scene"] for row in rows] == [1, 1, 1, 2] and "no chart in scene 2" in errors
    assert spread([measured.rgb, *(row["rgb"] for row in rows[:3])]) < 0.1
    found = uncast.estimate_consistent(sorted(tmp_path.glob("in/*")), chart=True)
    assert np.array_equal(found[1].light.greys, measured.greys) and found[3].light.greys is None
    (row,) = json.loads(run("estimate", later, "--json", "--reference", chart, "--chart")[1])
    assert row["rgb"] == measured.summary()["rgb"]
    status, _, errors = run("correct", later, "-o", tmp_path / "out", "--consistent", "--chart")
    assert status == 1 and "no colour chart" in errors and not (tmp_path / "out").exists()

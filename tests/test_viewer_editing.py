"""Edits and exports, through the viewer's server."""

import shutil
import threading

import pytest
from conftest import difference
from viewing import GREY, viewing
from viewing import client as client
from viewing import folder as folder

import uncast
from uncast.io.metadata import sidecar
from uncast.shoot import runner

ALL = ("a.jpg", "b.jpg", "c.jpg")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.jpg")}


def test_an_export_is_what_the_command_makes_of_the_saved_edits(client, folder, run, tmp_path):
    originals = contents(folder)
    client.do("grey", "a.jpg", "b.jpg", **GREY)
    client.do("change", "c.jpg", changes={"local": True, "strength": 0.8, "warmth": -15})
    assert client.do("export", *ALL)["summary"].startswith("Exported 3 of 3 photos")
    assert run("correct", folder, "-o", tmp_path / "all", "--edits", folder / "uncast-edits.json")[0] == 0
    assert contents(tmp_path / "all") == contents(folder / "corrected") and contents(folder) == originals
    for name, options in (
        ("a.jpg", ["--region", "203,177,3,3"]),
        ("c.jpg", ["--local", "--strength=.8", "--warmth=-15"]),
    ):
        assert run("correct", folder / name, "-o", tmp_path / name, *options)[0] == 0
        assert (tmp_path / name).read_bytes() == contents(folder / "corrected")[name]


def test_edits_outlast_a_restart_and_stay_with_their_photos(folder):
    with viewing(folder) as client:
        client.do("change", "b.jpg", changes={"warmth": 40})
        client.do("change", "c.jpg", changes={"method": "pca"})
        client.do("export", "b.jpg")
    exported = contents(folder / "corrected")
    (folder / "a.jpg").unlink()
    (folder / "c.jpg").rename(folder / "a.jpg")
    with viewing(folder) as client:
        assert client.edits() == {"a.jpg": {"method": "pca"}, "b.jpg": {"warmth": 40}}
        assert not client.do("export", "b.jpg")["conflicts"] and contents(folder / "corrected") == exported
        (folder / "b.jpg").rename(folder / "z.jpg")
        client.do("scan")
        assert client.edits() == {"a.jpg": {"method": "pca"}, "z.jpg": {"warmth": 40}}


def test_applying_to_all_is_one_step_to_undo(client):
    client.do("change", "b.jpg", changes={"method": "pca"})
    for warmth in (1, 2, 3):
        client.do("change", "a.jpg", changes={"warmth": warmth})
    client.do("copy", *ALL)
    everywhere = {name: {"warmth": 3} for name in ALL}
    assert client.edits() == everywhere
    client.do("undo")
    assert client.edits() == {"a.jpg": {"warmth": 3}, "b.jpg": {"method": "pca"}}
    client.do("redo")
    assert client.edits() == everywhere and client.album()["redo"] is None


def test_undo_leaves_alone_a_photo_that_has_taken_anothers_name(client, folder):
    client.do("change", "a.jpg", "b.jpg", changes={"warmth": 5})
    client.do("reset", "a.jpg", "b.jpg")
    (folder / "c.jpg").replace(folder / "a.jpg")
    with pytest.raises(uncast.UncastError, match=r"^a\.jpg: the file has changed"):
        client.do("undo")
    assert client.edits() == {"b.jpg": {"warmth": 5}}


def test_a_change_to_a_selection_keeps_each_photos_other_settings(client):
    client.do("change", "b.jpg", changes={"strength": 0.5})
    client.do("change", "a.jpg", "b.jpg", changes={"method": "pca"})
    client.do("change", "a.jpg", "b.jpg", changes={"warmth": 5})
    assert client.edits() == {
        "a.jpg": {"method": "pca", "warmth": 5},
        "b.jpg": {"method": "pca", "strength": 0.5, "warmth": 5},
    }
    client.do("reset", "a.jpg", "b.jpg")
    assert not client.edits()


def test_each_way_to_find_the_light_takes_the_place_of_the_last(client):
    def after(command, **fields):
        client.do(command, "a.jpg", **fields)
        return client.edits().get("a.jpg")

    assert after("change", changes={"kelvin": 4000, "tint": 3}) == {"kelvin": 4000, "tint": 3}
    assert after("grey", x=0.1, y=0.95).keys() == {"region"}
    assert after("grey", **GREY) == {"region": [[203, 177, 3, 3]]}
    after("change", changes={"local": True})
    assert after("grey", x=0.7, y=0.1) == {"local": True, "region": [[203, 177, 3, 3], [177, 24, 3, 3]]}
    light_map = client.picture("a.jpg", "light")
    assert difference(light_map[178, 204], light_map[25, 178]).max() > 3
    assert after("change", changes={"method": "pca"}) == {"method": "pca", "local": True}
    assert after("change", changes={"kelvin": 5000, "tint": 0}) == {"kelvin": 5000, "tint": 0}
    assert after("change", changes={"local": True}) == {"local": True}
    assert after("change", changes={"local": False}) is None


@pytest.mark.parametrize(
    ("command", "fields", "message"),
    [
        ("grey", {"x": 0.05, "y": 0.05}, "clipped"),
        ("change", {"changes": {"chart": True}}, "chart"),
        ("change", {"changes": {"method": "as-shot"}}, "RAW"),
    ],
)
def test_what_is_refused_changes_nothing(client, command, fields, message):
    client.do("change", "a.jpg", changes={"method": "pca"})
    with pytest.raises(uncast.UncastError, match=rf"a\.jpg: .*{message}"):
        client.do(command, "a.jpg", **fields)
    assert client.edits() == {"a.jpg": {"method": "pca"}} and client.album()["undo"] == "method"


def test_a_chart_sets_the_selection(files, tmp_path):
    names = [shutil.copy(path, tmp_path) and path.name for path in sorted((files / "charts").glob("*.jpg"))[:2]]
    with viewing(tmp_path) as client:
        client.do("change", *names, changes={"chart": True})
        assert client.edits() == {names[0]: {"chart": True}, names[1]: {"light": True}}
        assert uncast.angular_error(*(client.reading(name)["light"]["rgb"] for name in names)) < 0.01


def test_matching_gives_each_scene_a_light_of_its_own(client):
    client.do("match", *ALL)
    a, b, c = (client.reading(name)["light"]["rgb"] for name in ALL)
    assert uncast.angular_error(a, b) < 0.5 and uncast.angular_error(a, c) > 3


@pytest.mark.parametrize("first", ["a.jpg", "plain.dng"])
def test_a_shared_light_reaches_raw_and_jpeg_or_names_what_it_left(folder, shared, first):
    shutil.copy(shared / "faults/plain.dng", folder)
    others = [name for name in ("a.jpg", "b.jpg", "plain.dng") if name != first]
    with viewing(folder) as client:
        job = client.do("share", first, *others)
        for name in others:
            is_named = any(problem.startswith(f"{name}: ") for problem in job["problems"])
            assert (name in client.edits()) != is_named and client.picture(name).std() > 5
        assert not client.do("export", first, *others)["problems"]


def test_a_method_is_not_given_to_photos_that_it_does_not_fit(folder, shared):
    shutil.copy(shared / "faults/plain.dng", folder)
    with viewing(folder) as client:
        job = client.do("change", "plain.dng", "a.jpg", changes={"method": "as-shot"})
        assert client.edits() == {"plain.dng": {"method": "as-shot"}}
        assert job["summary"] == "Applied to 1 photo, and left 1 unchanged" and job["problems"][0].startswith("a.jpg: ")


def test_someone_elses_file_is_replaced_only_by_choice(client, folder):
    theirs = folder / "corrected/a.jpg"
    theirs.parent.mkdir()
    theirs.write_bytes(b"theirs")
    job = client.do("export", "a.jpg", "b.jpg")
    assert [conflict["output"] for conflict in job["conflicts"]] == [str(theirs)] and not job["problems"]
    client.do("export", "a.jpg", existing="keep both")
    assert theirs.read_bytes() == b"theirs"
    client.do("export", "a.jpg", existing="replace")
    assert theirs.read_bytes() == (folder / "corrected/a-uncast.jpg").read_bytes()


def test_an_export_never_replaces_a_photo(folder):
    originals = contents(folder)
    with viewing(folder, output=folder) as client:
        assert "input" in client.do("export", "a.jpg", existing="replace")["problems"][0]
    assert contents(folder) == originals


def test_an_export_shows_its_progress_and_can_be_cancelled(folder, monkeypatch):
    for number in range(100):
        shutil.copy(folder / "a.jpg", folder / f"{number}.jpg")
    correct_all, has_begun, may_go_on = runner.correct_all, threading.Event(), threading.Event()

    def slowly(*arguments):
        for outcome in correct_all(*arguments):
            yield outcome
            has_begun.set()
            may_go_on.wait(60)

    monkeypatch.setattr(runner, "correct_all", slowly)
    with viewing(folder) as client:
        client.start("export", *(path.name for path in folder.glob("*.jpg")))
        has_begun.wait(60)
        with pytest.raises(uncast.UncastError, match="Exporting is not finished"):
            client.start("export", "a.jpg")
        job = client.start("cancel")["job"]
        assert (job["running"], job["done"], job["total"]) == (True, 1, 103)
        may_go_on.set()
        while (job := client.start("cancel")["job"])["running"]:
            continue
    written = len(contents(folder / "corrected"))
    assert written < 103 and job["summary"].startswith(f"Cancelled. Exported {written} of 103")


@pytest.mark.parametrize("editor", ["lightroom", "darktable", "rawtherapee"])
def test_sidecars_are_those_of_the_command(shared, tmp_path, run, editor):
    for name in ("viewed", "commanded"):
        (tmp_path / name).mkdir()
        shutil.copy(shared / "faults/plain.dng", tmp_path / name)
    with viewing(tmp_path / "viewed") as client:
        client.do("change", "plain.dng", changes={"kelvin": 4000, "tint": 5, "warmth": 10})
        assert not client.do("export", "plain.dng", editor=editor)["problems"]
    assert (
        run("estimate", tmp_path / "commanded", f"--sidecar={editor}", "--kelvin=4000", "--tint=5", "--warmth=10")[0]
        == 0
    )
    viewed, commanded = (sidecar.path_for(tmp_path / name / "plain.dng", editor) for name in ("viewed", "commanded"))
    assert viewed.read_bytes() == commanded.read_bytes()

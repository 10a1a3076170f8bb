"""The file of saved edits."""

import json
import os
import shutil
from pathlib import Path

import pytest

import uncast
from uncast.core.edit import Edit
from uncast.shoot import edits
from uncast.shoot.sources import EDITS_NAME

STORED = Path(__file__).parent / "stored/1"


@pytest.fixture
def shoot(tmp_path):
    folder = tmp_path.resolve() / "shoot"
    (folder / "day 2").mkdir(parents=True)
    for name in ("a.jpg", "b.jpg", "day 2/é.jpg"):
        (folder / name).write_bytes(name.encode() * 3000)
    return folder


def saved(shoot, **warmths):
    file = edits.SavedEdits(shoot / EDITS_NAME)
    file.save({shoot / f"{name}.jpg": Edit(warmth=warmth) for name, warmth in warmths.items()})
    return file


def loaded(shoot):
    return {p.relative_to(shoot).as_posix(): e.to_dict() for p, e in edits.load(shoot / EDITS_NAME).items()}


def test_the_first_format_opens_whole():
    found = {
        photo.relative_to(STORED.resolve()).as_posix(): e for photo, e in edits.load(STORED / "edits.json").items()
    }
    assert found["a.png"].to_dict() == {"local": True, "region": [[2, 2, 4, 4], [9, 8, 4, 4]], "strength": 0.8}
    assert found["b.png"].to_dict() == {"kelvin": 3200, "tint": -4, "warmth": 15}
    assert found["day 2/c.png"].to_dict() == {"method": "grey-edge:p=3", "mask": str(STORED.resolve() / "a.png")}
    assert found["day 2/d.png"].chart
    light = found["day 2/é.png"].light
    assert light.encoding == "srgb" and uncast.angular_error(light.rgb, [1.3, 1, 0.55]) < 1e-6


def test_a_shoot_moves_with_its_edits_and_the_files_that_they_name(shoot):
    edit = Edit(shoot / "mine.onnx", mask=shoot / "b.jpg")
    edits.SavedEdits(shoot / EDITS_NAME).save({shoot / "day 2/é.jpg": edit})
    moved = shoot.move(shoot.with_name("moved"))
    assert loaded(moved) == {"day 2/é.jpg": {"method": str(moved / "mine.onnx"), "mask": str(moved / "b.jpg")}}


def test_an_edit_follows_its_photo_through_renames(shoot):
    saved(shoot, a=1, b=2)
    (shoot / "a.jpg").rename(shoot / "day 2/first.jpg")
    (shoot / "b.jpg").rename(shoot / "a.jpg")
    (shoot / "b.jpg").write_bytes(b"a new photo")
    assert loaded(shoot) == {"day 2/first.jpg": {"warmth": 1}, "a.jpg": {"warmth": 2}}


def test_a_photo_that_is_retouched_or_away_keeps_its_edit(shoot, photo, run):
    shutil.copy(photo, shoot / "b.jpg")
    saved(shoot, a=1, b=2)
    (shoot / "a.jpg").write_bytes(b"retouched")
    run("correct", shoot, "-o", shoot / "corrected", "-m", "none")
    assert (shoot / "corrected/b.jpg").read_bytes() == photo.read_bytes()  # A copy, but not the photo.
    (shoot / "b.jpg").unlink()
    saved(shoot)
    assert loaded(shoot) == {"a.jpg": {"warmth": 1}, "b.jpg": {"warmth": 2}}


def test_two_writers_keep_each_others_edits(shoot):
    first = saved(shoot, a=1)
    saved(shoot, b=2)
    first.save({shoot / "a.jpg": None})
    assert loaded(shoot) == {"b.jpg": {"warmth": 2}}


def test_a_damaged_file_is_never_replaced(shoot):
    file = saved(shoot, a=1)
    file.path.write_text('{"photos": {"a.jpg": {"warmth": 1},}}')
    with pytest.raises(uncast.UncastError, match=r"uncast-edits\.json: .*line 1"):
        file.save({shoot / "b.jpg": Edit()})
    assert file.path.read_text().endswith(",}}")


@pytest.mark.skipif(os.name != "posix", reason="other systems have no such names")
def test_odd_names(shoot):
    names = {'"q"\n': 1, "back\\slash": 2, os.fsdecode(b"\xff"): 3}
    for name in names:
        (shoot / f"{name}.jpg").write_text(ascii(name))
    saved(shoot, **names)
    assert loaded(shoot) == {f"{name}.jpg": {"warmth": warmth} for name, warmth in names.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["day 2/é.jpg", ".\\day 2\\é.jpg", "{}/day 2/é.jpg"])
def test_written_by_hand(shoot, encoding, name):
    options = {"region": "1, 2, 3, 4", "kelvin": None, "warmth": 5}
    text = json.dumps({"photos": {name.format(shoot): options}}, ensure_ascii=False, indent="\t")
    (shoot / EDITS_NAME).write_text(text, encoding, newline="\r\n")
    assert loaded(shoot) == {"day 2/é.jpg": {"region": [[1, 2, 3, 4]], "warmth": 5}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "needs a newer uncast"),
        ('{"rgb": [1, 1, 1]}', 'no "photos"'),
        ('{"photos": {}, "warmth": 3}', "unknown key 'warmth'"),
        ('{"photos": {"a.jpg": {"warmht": 3}}}', "a.jpg: .*did you mean warmth"),
        ('{"photos": {"a.jpg": {"strength": "0,8"}}}', "a.jpg: strength must be a number"),
        ('{"photos": {"a.jpg": {"strength": 80}}}', "a.jpg: strength must be from 0 to 2"),
        ('{"photos": {"a.jpg": 3}}', "a.jpg: an edit is a set of options"),
        ('{"photos": {"a.jpg": {}, "a.jpg": {}}}', "listed twice"),
        ('{"photos": {"a.jpg": {}, "./a.jpg": {}}}', "listed twice"),
    ],
)
def test_a_mistake_is_named(shoot, text, message):
    (shoot / EDITS_NAME).write_text(text)
    with pytest.raises(uncast.UncastError, match=rf"uncast-edits\.json: .*{message}"):
        loaded(shoot)

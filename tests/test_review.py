"""Dry runs, the review page and saved edits."""

import base64
import io
import json
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import PIL.Image
import pytest
from conftest import difference
from shoots import LAMP, room, save, under

import uncast
from uncast.shoot.edits import SavedEdits
from uncast.shoot.sources import EDITS_NAME


@pytest.fixture
def shoot(tmp_path):
    save(tmp_path / "in/a grey.jpg", room("coffee")[::2, ::2, 1], 0)
    save(tmp_path / "in/b.jpg", under(room("astronaut")[::2, ::2], (0.95, 1, 1.1)), 4000)
    save(tmp_path / "in/<img src=x onerror=alert(1)>.jpg", under(room("astronaut")[::2, ::2], LAMP), 8000)
    return tmp_path / "in"


def everything(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_dry_run_writes_nothing_and_foretells_the_run(run, shoot, tmp_path):
    words = "correct", shoot, "-o", tmp_path / "out", "-m", "grey-world"
    before = everything(tmp_path)
    status, text, foretold = run(*words, "--dry-run")
    assert (
        run("estimate", shoot, "--dry-run", "--sidecar", "darktable", "--cube", tmp_path / "c", "--map", shoot)[0] == 0
    )
    assert status == 0 and everything(tmp_path) == before and re.search(r"left alone +0\.0 .*a grey", text)
    assert "2 corrected, 1 left alone" in foretold and foretold.startswith(run(*words)[2].strip())
    (tmp_path / "out/b.jpg").write_text("retouched")
    before = everything(tmp_path)
    assert "2 skipped as already done, 1 failed" in run(*words, "--dry-run")[2] and everything(tmp_path) == before


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.pictures, self.text = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "link")
        if tag == "img":
            data = base64.b64decode(dict(attributes)["src"].removeprefix("data:image/jpeg;base64,"), validate=True)
            self.pictures.append(np.asarray(PIL.Image.open(io.BytesIO(data))))

    def handle_data(self, data):
        self.text.append(data)


def test_the_review_shows_the_largest_change_first(run, shoot, tmp_path):
    (shoot / "bad.jpg").write_text("damaged")
    (shoot / "b.jpg").chmod(0o600)
    name, report = "<img src=x onerror=alert(1)>.jpg", tmp_path / "review.html"
    for _ in range(2):
        run("correct", shoot, "-o", tmp_path / "out", "-m", "grey-world", "--report", report)
    page = Page(report)
    order = ["Scene 3", name, "Scene 2", "b.jpg", "Scene 1", "a grey.jpg"]
    assert [text for text in page.text if text in order] == order and "bad.jpg: not a supported" in "".join(page.text)
    for shown, folder in zip(page.pictures, ("in", "out"), strict=False):
        assert difference(shown, uncast.read(tmp_path / folder / name).pixels).mean() < 5
    assert len(page.pictures) == 6 and report.stat().st_mode & 0o777 == 0o600


def test_a_page_that_is_not_ours_is_kept(run, shoot, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert run("estimate", shoot, "--report", tmp_path / "index.html")[0] == 2
    assert (tmp_path / "index.html").read_text() == "mine"


def test_saved_edits_are_applied_when_asked_for(run, shoot, tmp_path):
    uncast.write(uncast.read(shoot / "b.jpg"), shoot / "c.png")
    shutil.copy(shoot / "c.png", shoot / "d.png")
    saved = SavedEdits(shoot / EDITS_NAME)
    saved.save({(shoot / "c.png").resolve(): uncast.Edit(kelvin=4000, strength=0.5)})
    assert "only with --edits" in run("correct", shoot, "-o", tmp_path / "out", "--warmth", 9)[2]
    errors = run("correct", shoot, "-o", tmp_path / "out", "--warmth", 9, "--edits", shoot)[2]
    assert "1 corrected, 0 left alone, 4 skipped" in errors and "--edits" not in errors
    expected = uncast.correct(shoot / "c.png", kelvin=4000, strength=0.5).pixels
    assert np.array_equal(uncast.read(tmp_path / "out/c.png").pixels, expected)
    (row,) = json.loads(run("estimate", shoot / "c.png", "--json", "--edits", shoot / EDITS_NAME)[1])
    assert row["kelvin"] == pytest.approx(4000, abs=5)

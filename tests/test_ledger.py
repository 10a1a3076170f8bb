"""A destination's record: which files are ours, and which of those are current."""

import os
import shutil
from pathlib import Path

import pytest

from uncast.estimators import shipped

STORED = Path(__file__).parent / "stored"
WRITTEN_AT = 1799166884898022519
"""The time of the output in the stored destination of format 1, which git does not keep."""


@pytest.fixture(params=["1", "2"])
def stored(request, tmp_path):
    folder = shutil.copytree(STORED / request.param / "destination", tmp_path / "moved")
    if request.param == "1":
        os.utime(folder / "out/a.png", ns=(WRITTEN_AT, WRITTEN_AT))
    return folder


def test_a_stored_record_still_says_which_results_may_be_replaced(run, stored):
    earlier = (stored / "out/a.png").read_bytes()
    assert "passed over earlier results (1)" in run("correct", stored, "-o", stored.parent / "all")[2]
    assert run("correct", stored / "in", "-o", stored / "out", "--warmth", 20)[0] == 0
    assert (stored / "out/a.png").read_bytes() != earlier
    assert "1 skipped" in run("correct", stored / "in", "-o", stored / "out", "--warmth", 20)[2]


def test_a_stored_record_still_protects_a_retouched_result(run, stored):
    (stored / "out/a.png").write_bytes(b"retouched")
    assert run("correct", stored / "in", "-o", stored / "out", "--warmth", 20)[0] == 1
    assert (stored / "out/a.png").read_bytes() == b"retouched"


def test_an_edit_that_keeps_the_size_and_time_is_noticed(run, photo, tmp_path):
    run("correct", photo, "-o", result := tmp_path / "a.jpg")
    before, retouched = result.stat(), result.read_bytes()[::-1]
    result.write_bytes(retouched)
    os.utime(result, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run("correct", photo, "-o", result, "--warmth", 9)[0] == 1 and result.read_bytes() == retouched


def test_a_shoot_can_be_copied_with_its_results(run, photo, tmp_path):
    (tmp_path / "disk/in").mkdir(parents=True)
    shutil.copy(photo, tmp_path / "disk/in")
    run("correct", tmp_path / "disk/in", "-o", tmp_path / "disk/out")
    shutil.copytree(tmp_path / "disk", tmp_path / "copy")
    assert "1 skipped" in run("correct", tmp_path / "copy/in", "-o", tmp_path / "copy/out")[2]


def test_a_retrained_model_of_the_same_size_makes_results_stale(run, photo, tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "FOLDER", shutil.copytree(shipped.FOLDER, tmp_path / "weights"))
    unused_here = shipped.FOLDER / "auto-raw.onnx"
    run("correct", photo, "-o", f"{tmp_path}/out/")
    os.utime(unused_here, (1, 1))
    assert "1 skipped" in run("correct", photo, "-o", f"{tmp_path}/out/")[2]
    unused_here.write_bytes(unused_here.read_bytes()[::-1])
    assert "1 corrected" in run("correct", photo, "-o", f"{tmp_path}/out/")[2]

"""`correct` on files and folders."""

import os
import shutil

import numpy as np
import PIL.Image
import pytest
from conftest import difference
from shoots import visible

import uncast
from uncast.shoot.names import output_names


@pytest.fixture
def shoot(tmp_path, photo):
    root = tmp_path / "shoot"
    for name in ("a.jpg", "B.JPEG", "день 2/写真 [red].jpg", ".hidden.jpg", ".cache/c.jpg", "a.xmp"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, root / name)
    return root


def test_one_photo(run, photo, tmp_path, balanced):
    photo.chmod(0o600)
    assert run("correct", photo, "-o", tmp_path / "fixed.jpg") == (0, "", "")
    fixed, truth = PIL.Image.open(tmp_path / "fixed.jpg"), balanced[::2, ::2]
    assert difference(fixed, truth).mean() < 0.6 * difference(PIL.Image.open(photo), truth).mean()
    assert sorted(p.name for p in tmp_path.iterdir()) == ["fixed.jpg", "photo.jpg"]
    assert (tmp_path / "fixed.jpg").stat().st_mode & 0o777 == 0o600


def test_a_folder_is_mirrored_and_not_done_twice(run, shoot):
    out = shoot / "fixed"
    assert (
        "3 corrected, 0 left alone, 0 skipped as already done, 0 failed; 1 other file ignored"
        in run("correct", shoot, "-o", out)[2]
    )
    assert visible(out) == ["B.JPEG", "a.jpg", "день 2/写真 [red].jpg"]
    first = (out / "a.jpg").read_bytes()
    assert "0 corrected, 0 left alone, 3 skipped" in run("correct", shoot, "-o", out)[2]
    assert "3 corrected, 0 left alone, 0 skipped" in run("correct", shoot, "-o", out, "--strength", "0.5")[2]
    assert (out / "a.jpg").read_bytes() != first
    PIL.Image.new("RGB", (9, 9), "tan").save(shoot / "a.jpg")
    assert "0 corrected, 1 left alone, 2 skipped" in run("correct", shoot, "-o", out, "--strength", "0.5")[2]
    assert "2 corrected, 1 left alone" in run("correct", shoot, "-o", shoot / "again")[2]


def test_a_changed_light_file_is_a_changed_setting(run, shoot, tmp_path):
    for rgb in ([1, 1, 0.5], [1, 1, 0.50001]):
        uncast.save_light(uncast.Illuminant(rgb), tmp_path / "light.json")
        assert "3 corrected" in run("correct", shoot, "-o", tmp_path / "out", "--light", tmp_path / "light.json")[2]


def test_files_that_are_not_ours_are_kept(run, shoot, tmp_path):
    out = tmp_path / "out"
    run("correct", shoot, "-o", out)
    (out / "a.jpg").write_bytes(b"retouched")
    status, _, errors = run("correct", shoot, "-o", out, "--warmth", "-10")
    assert status == 1 and "--overwrite" in errors and (out / "a.jpg").read_bytes() == b"retouched"
    assert run("correct", shoot / "B.JPEG", "-o", out / "a.jpg")[0] == 1
    assert run("correct", shoot, "-o", out, "--overwrite")[0] == 0 and uncast.read(out / "a.jpg")


def test_another_card_with_the_same_names_does_not_replace_results(run, shoot, tmp_path):
    run("correct", shoot, "-o", tmp_path / "out")
    first = (tmp_path / "out/a.jpg").read_bytes()
    (tmp_path / "card2").mkdir()
    PIL.Image.new("RGB", (9, 9), "tan").save(tmp_path / "card2/a.jpg")
    assert run("correct", tmp_path / "card2", "-o", tmp_path / "out")[0] == 1
    assert (tmp_path / "out/a.jpg").read_bytes() == first


def test_results_are_recognised_without_the_ledger(run, shoot, tmp_path):
    run("correct", shoot, "-o", tmp_path / "out")
    (tmp_path / "out/.uncast.jsonl").write_text('["cut')
    assert run("correct", shoot, "-o", tmp_path / "out")[0] == 0
    assert "3 skipped" in run("correct", shoot, "-o", tmp_path / "out")[2]


def test_inputs_are_never_overwritten(run, photo, tmp_path):
    original = photo.read_bytes()
    (tmp_path / "link.jpg").symlink_to(photo)
    for target in (photo, tmp_path / "link.jpg", tmp_path):
        status, _, errors = run("correct", photo, "-o", target, "--overwrite")
        assert status == 1 and "is an input" in errors
    assert run("correct", tmp_path, "-o", tmp_path)[0] == 2
    assert run("estimate", photo, "--map", photo)[0] == 2
    other = shutil.copy(photo, tmp_path / "other.jpg")
    assert run("correct", other, "-o", photo, "--reference", photo, "--overwrite")[0] == 1
    assert photo.read_bytes() == original


def test_names_never_collide():
    places = {name: name.partition("/")[2] for name in ("x/a.NEF", "x/a.jpg", "x/a.CR2", "y/A.JPG", "x/a_NEF.jpg")}
    assert list(output_names(places, "jpeg").values()) == ["a_3.jpg", "a.jpg", "a_CR2.jpg", "A_2.JPG", "a_NEF.jpg"]
    assert output_names({"a.NEF": "a.NEF", "a.tif": "a.tif"}) == {"a.NEF": "a_NEF.tif", "a.tif": "a.tif"}


def test_bad_files_get_a_line_each_and_the_rest_go_on(run, photo, tmp_path):
    bad = {"empty.jpg": b"", "cut.jpg": photo.read_bytes()[:3000], "text.png": b"hello", "new\nline.tif": b"II*\0"}
    for name, data in bad.items():
        (tmp_path / name).write_bytes(data)
    status, _, errors = run(
        "correct", *(tmp_path / name for name in [*bad, "missing.jpg"]), photo, "-o", tmp_path / "out"
    )
    assert status == 1 and visible(tmp_path / "out") == ["photo.jpg"] and len(errors.splitlines()) == 6
    for words in (
        "empty.jpg: the file is empty",
        "cut.jpg: the JPEG data is cut off",
        "text.png: not a supported",
        "missing.jpg: No such",
    ):
        assert words in errors


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sensor_data_keeps_its_stated_levels(run, tmp_path, suffix):
    uncast.write(
        uncast.Image(np.full((8, 8, 3), [1100, 2100, 600], np.uint16), "raw"), source := tmp_path / f"a{suffix}"
    )
    levels = "--encoding", "raw", "--black", 100, "--white", 4095
    assert run("correct", source, "-o", tmp_path / f"b{suffix}", "-m", "grey-world", *levels)[0] == 0
    assert np.all(uncast.read(tmp_path / f"b{suffix}").pixels == 2100)


def test_an_unchanged_photo_is_copied_exactly(run, photo, tmp_path):
    PIL.Image.open(photo).convert("L").save(grey := tmp_path / "grey.jpg")
    run("correct", grey, "-o", tmp_path / "a.jpg")
    run("correct", photo, "-o", tmp_path / "b.jpg", "--strength", "0")
    assert (tmp_path / "a.jpg").read_bytes() == grey.read_bytes() and (
        tmp_path / "b.jpg"
    ).read_bytes() == photo.read_bytes()


@pytest.mark.parametrize(
    "options",
    [
        "-m nope",
        "--strength 9",
        "--quality 0",
        "--jobs 0",
        "--tint 5",
        "--kelvin 100",
        "--region 1,2",
        "--nope",
        "--shared --local",
        "--kelvin 3000 --shared",
        "--p 3",
        "--shared --consistent",
        "--consistent --local",
        "--consistent --kelvin 3000",
        "--report photo.jpg",
        "--reference s3://bucket/card.jpg",
    ],
)
def test_wrong_calls_exit_with_2(run, photo, tmp_path, options):
    status, _, errors = run("correct", photo, "-o", tmp_path / "out.jpg", *options.split())
    assert status == 2 and len(errors.splitlines()) == 1 and visible(tmp_path) == ["photo.jpg"]


def test_results_keep_their_sources_time(run, shoot, tmp_path):
    os.utime(shoot / "a.jpg", (1e9, 1e9))
    for options in ([], ["--strength", 0]):
        run("correct", shoot, "-o", tmp_path / "out", *options)
        assert (tmp_path / "out/a.jpg").stat().st_mtime == 1e9


def test_a_link_to_itself_is_one_bad_file(run, shoot, tmp_path):
    (shoot / "loop.jpg").symlink_to("loop.jpg")
    (shoot / "up").symlink_to(shoot)
    status, _, errors = run("correct", shoot, "-o", tmp_path / "out")
    assert status == 1 and "loop.jpg: Too many levels" in errors and len(visible(tmp_path / "out")) == 3


def test_one_result_among_originals_hides_only_itself(run, shoot, photo, tmp_path):
    run("correct", photo, "-o", f"{shoot}/день 2/")
    errors = run("correct", shoot, "-o", tmp_path / "out")[2]
    assert "день 2/写真 [red].jpg" in visible(tmp_path / "out") and "passed over earlier results (1)" in errors
    assert not (tmp_path / "out/день 2/photo.jpg").exists()
    shutil.copy(photo, shoot / "день 2/photo.jpg")  # An original takes the result's name.
    assert "1 corrected" in run("correct", shoot, "-o", tmp_path / "out")[2]


def test_wildcards_that_the_shell_left_are_expanded(run, shoot, tmp_path):
    assert run("correct", shoot / "*/* [red].jp?", shoot / "a.*g", "-o", tmp_path / "out")[0] == 0
    assert visible(tmp_path / "out") == ["a.jpg", "写真 [red].jpg"]
    assert "No such file" in run("correct", shoot / "*.png", "-o", tmp_path / "out")[2]

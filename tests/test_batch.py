"""`correct` and `estimate` on files and folders."""

import csv
import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import PIL.Image
import pytest
from conftest import WARM, difference

import uncast
from uncast.colour import spaces
from uncast.shoot.names import output_names
from uncast.shoot.pool import open_pool

COMMAND = [sys.executable, "-m", "uncast"]


def visible(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file() and not p.name.startswith("."))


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
    ],
)
def test_wrong_calls_exit_with_2(run, photo, tmp_path, options):
    status, _, errors = run("correct", photo, "-o", tmp_path / "out.jpg", *options.split())
    assert status == 2 and len(errors.splitlines()) == 1 and visible(tmp_path) == ["photo.jpg"]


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


def test_sidecars_are_updated_not_replaced(run, files, tmp_path, exiftool):
    raw = shutil.copy(files / "raw/RAW_CANON_G2.CRW", tmp_path / "a.CRW")
    (light,) = json.loads(run("estimate", raw, "--xmp", "--json")[1])
    assert exiftool(tmp_path / "a.xmp")["XMP-crs:ColorTemperature"] == light["kelvin"]
    subprocess.run(
        ["exiftool", "-q", "-overwrite_original", "-Rating=4", "-Title=Æ<&", "-crs:Tint=99", tmp_path / "a.xmp"],
        check=True,
    )
    run("estimate", raw, "--xmp")
    tags = exiftool(tmp_path / "a.xmp")
    assert (tags["XMP-xmp:Rating"], tags["XMP-dc:Title"]) == (4, "Æ<&") and abs(
        int(tags["XMP-crs:Tint"]) - light["tint"]
    ) < 1
    (tmp_path / "a.xmp").write_text("<broken")
    assert run("estimate", raw, "--xmp")[0] == 1 and (tmp_path / "a.xmp").read_text() == "<broken"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_whole_photos_and_resumes(run, photo, tmp_path, how):
    source, out = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    PIL.Image.open(photo).resize((1500, 1000)).save(photo)
    for index in range(60):
        os.link(photo, source / f"{index}.jpg")
    original = photo.read_bytes()
    process = subprocess.Popen(
        [*COMMAND, "correct", source, "-o", out],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while len(list(out.glob("*.jpg"))) < 2 and process.poll() is None:
        time.sleep(0.002)
    process.send_signal(how)
    assert b"Traceback" not in process.communicate()[1] and process.returncode != 0
    assert len({path.read_bytes() for path in out.glob("*.jpg")}) == 1 and photo.read_bytes() == original
    assert run("correct", source, "-o", out)[0] == 0 and len(list(out.iterdir())) == 61


def test_a_full_disk_leaves_nothing_half_written(photo, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    for suffix in (".jpg", ".png", ".tif"):
        result = subprocess.run(
            [*COMMAND, "correct", photo, "-o", tmp_path / f"out{suffix}"],
            capture_output=True,
            text=True,
            preexec_fn=limit,
        )
        assert result.returncode == 1 and f"out{suffix}" in result.stderr and len(result.stderr.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["photo.jpg"]


def test_work_in_flight_is_bounded():
    drawn = []
    with open_pool(1000, 2) as pool:
        for done, _ in enumerate(pool.map(abs, (drawn.append(i) or i for i in range(1000)))):
            assert len(drawn) <= done + 4
    assert done == 999


def test_help_loads_no_numpy_and_correct_no_torch(photo, tmp_path):
    for arguments, absent in ((["--help"], "numpy"), (["correct", str(photo), "-o", str(tmp_path / "a.jpg")], "torch")):
        code = f"import sys, uncast.cli; assert uncast.cli.run({arguments}) == 0; assert {absent!r} not in sys.modules"
        subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_list(run):
    assert "greyness-index" in run("list")[1]
    assert json.loads(run("list", "auto-raw")[1])["domain"] == "raw"

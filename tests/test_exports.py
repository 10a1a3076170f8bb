"""What `estimate` hands to other programs, and the command in a pipe."""

import csv
import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from conftest import difference, require
from dngs import dng, flat, mosaic
from shoots import COMMAND, LAMP, SHADE, clip, room, under, visible

import uncast
from uncast import cli
from uncast.io.metadata import sidecar


@pytest.mark.parametrize("editor", ["lightroom", "darktable", "rawtherapee"])
@pytest.mark.parametrize("finding", [["--kelvin", 3200], ["--consistent", "-m", "grey-world"]])
def test_sidecars_take_the_controls_of_correct(run, tmp_path, editor, finding):
    for name in ("in/a.dng", "expected/a.dng"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(dng(mosaic(flat(light=[0.7, 1, 0.4]))))
    twin = tmp_path / "expected/a.dng"
    light = uncast.Illuminant.from_kelvin(3200) if 3200 in finding else uncast.estimate(twin, "grey-world")
    expected = sidecar.save_sidecar(twin, light, editor, strength=0.8, warmth=20)
    assert run("estimate", tmp_path / "in", "--sidecar", editor, "--strength", 0.8, "--warmth", 20, *finding)[0] == 0
    assert (tmp_path / "in" / expected.name).read_bytes() == expected.read_bytes()


def test_lightroom_gets_sidecars_for_raw_files_alone(run, photo, tmp_path):
    (tmp_path / "a.dng").write_bytes(dng(mosaic(flat())))
    status, _, errors = run("estimate", tmp_path, "--xmp", "--local")
    assert status == 0 and "only for RAW" in errors and visible(tmp_path) == ["a.dng", "a.xmp", "photo.jpg"]
    assert run("estimate", photo, "--sidecar", "lightroom")[0] == 2


def through(cube, pixels):
    require(shutil.which("ffmpeg"), "ffmpeg")
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24"]
    size = f"{pixels.shape[1]}x{len(pixels)}"
    words = ["ffmpeg", "-v", "error", *raw, "-s", size, "-i", "-", "-vf", f"lut3d={cube.name}", *raw, "-"]
    data = subprocess.run(words, input=pixels.tobytes(), capture_output=True, check=True, cwd=cube.parent).stdout
    return np.frombuffer(data, np.uint8).reshape(pixels.shape)


def test_a_cube_holds_the_correction_with_its_controls(run, photo, tmp_path):
    cube, pixels = tmp_path / "look.cube", uncast.read(photo).pixels
    for warmth in (0, 30):
        assert run("estimate", photo, "--cube", cube, "--strength", 0.7, "--warmth", warmth)[0] == 0
    assert difference(through(cube, pixels), uncast.correct(pixels, strength=0.7, warmth=30)).mean() < 1
    status, _, errors = run("estimate", photo, "--cube", tmp_path / "map.cube", "--local", "-m", "grey-world")
    assert status == 1 and "map" in errors.replace("map.cube", "") and not (tmp_path / "map.cube").exists()
    cube.write_text("LUT_3D_SIZE 2")
    assert run("estimate", photo, "--cube", cube)[0] != 0 and cube.read_text() == "LUT_3D_SIZE 2"


def test_a_clip_has_a_row_and_a_cube_for_each_shot(run, photo, tmp_path):
    movie = clip(tmp_path / "a.mp4", (under(room("astronaut"), LAMP), 25), (under(room("rocket"), SHADE), 15))
    rows = json.loads(run("estimate", movie, "--json", "-m", "grey-world", "--cube", tmp_path / "look.cube")[1])
    assert [(row["shot"], row["start"], row["end"]) for row in rows] == [(1, 0, 1), (2, 1, 1.6)]
    assert [row["cube"] for row in rows] == [str(tmp_path / f"look-{shot}.cube") for shot in (1, 2)]
    grey = np.full((2, 2, 3), 128, np.uint8)
    (red, _, blue), (later_red, _, later_blue) = (through(tmp_path / f"look-{n}.cube", grey)[0, 0] for n in (1, 2))
    assert red < blue and later_red > later_blue
    table = csv.DictReader(io.StringIO(run("estimate", tmp_path, "--csv", "--cube", tmp_path / "cubes")[1]))
    assert [row["shot"] for row in table] == ["1", "2", ""]
    assert visible(tmp_path / "cubes") == ["a.mp4-1.cube", "a.mp4-2.cube", "photo.jpg.cube"]


def test_a_pipe_gives_what_a_file_does(run, photo, tmp_path):
    run("correct", photo, "-o", tmp_path / "fixed.jpg")
    words = [*COMMAND, "correct", "-", "-o", "-"]
    piped = subprocess.run(words, input=photo.read_bytes(), capture_output=True, cwd=tmp_path)
    assert (piped.returncode, piped.stdout, piped.stderr) == (0, (tmp_path / "fixed.jpg").read_bytes(), b"")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fixed.jpg", "photo.jpg"]


@pytest.fixture
def pipe(monkeypatch, capsysbinary):
    def call(data, *words):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return cli.run(list(map(str, words))), *capsysbinary.readouterr()

    return call


def test_either_end_of_a_pipe(pipe, photo, tmp_path):
    assert pipe(b"", "correct", photo, "-o", "-", "--format", "png")[1].startswith(b"\x89PNG")
    assert uncast.read(pipe(dng(mosaic(flat())), "correct", "-", "-o", "-")[1]).pixels.dtype == np.uint16
    for warmth in (0, 9):  # Nothing tells whether a pipe carries the same photo again, so the result is kept.
        assert pipe(photo.read_bytes(), "correct", "-", "-o", tmp_path / "a.png", "--warmth", warmth)[0] == warmth // 9
    assert np.array_equal(uncast.read(tmp_path / "a.png").pixels, uncast.correct(photo).pixels)
    (row,) = json.loads(pipe(photo.read_bytes(), "estimate", "-", "--json")[1])
    assert (row["file"], row["rgb"]) == ("-", uncast.estimate(photo).summary()["rgb"])


def test_a_bad_pipe_writes_nothing_and_says_why(pipe, photo, tmp_path):
    for data, words in ((b"", b"is empty"), (b"hello", b"not a supported"), (photo.read_bytes()[:3000], b"cut off")):
        status, result, errors = pipe(data, "correct", "-", "-o", "-")
        assert (status, result) == (1, b"") and errors.startswith(b"uncast: standard input: ") and words in errors
    assert pipe(b"", "correct", tmp_path, "-o", "-")[:2] == (2, b"")
    assert pipe(b"", "correct", photo, "-o", "-", "--dry-run")[:2] == (2, b"")

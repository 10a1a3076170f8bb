"""Runs that are stopped, crowded or watched."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import PIL.Image
import pytest
from conftest import require
from dngs import dng, flat, mosaic
from shoots import COMMAND, LAMP, SHADE, clip, room, start, under, visible, wait_until

import uncast
from uncast.shoot.destination import Destination
from uncast.shoot.options import Running
from uncast.shoot.pool import open_pool
from uncast.shoot.runner import correct_all, pool_for


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_whole_photos_and_resumes(run, photo, tmp_path, how):
    source, out = tmp_path / "in", tmp_path / "out"
    source.mkdir()
    PIL.Image.open(photo).resize((1500, 1000)).save(photo)
    for index in range(30):
        os.link(photo, source / f"{index}.jpg")
    original = photo.read_bytes()
    process = start("correct", source, "-o", out)
    wait_until(lambda: len(list(out.glob("*.jpg"))) >= 2, process)
    process.send_signal(how)
    assert b"Traceback" not in process.communicate()[1] and process.returncode != 0
    assert len({path.read_bytes() for path in out.glob("*.jpg")}) == 1 and photo.read_bytes() == original
    assert run("correct", source, "-o", out)[0] == 0 and len(list(out.iterdir())) == 31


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


@pytest.fixture
def clips(tmp_path):
    """The long one would take far more than the tests' patience."""
    clip(tmp_path / "in/a.mp4", (under(room("coffee"), LAMP), 3))
    clip(short := tmp_path / "short.mp4", (under(room("chelsea"), SHADE), 50))
    repeat = ["ffmpeg", "-v", "error", "-stream_loop", "3000", "-i", short, "-c", "copy", tmp_path / "in/b.mp4"]
    require(shutil.which("ffmpeg"), "ffmpeg")
    subprocess.run(repeat, check=True)
    return tmp_path / "in"


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_a_folder_of_clips_and_keeps_those_that_are_done(run, clips, tmp_path, jobs):
    out = tmp_path / "out"
    with start("correct", clips, "-o", out, "--warmth", 9, "-j", jobs) as process:
        try:
            wait_until(lambda: (out / ".uncast.jsonl").exists() and any(out.glob("*.part")), process)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
            assert process.stderr.read() == b"uncast: interrupted; run the same command to go on\n"
        finally:
            process.kill()
    assert sorted(path.name for path in out.iterdir()) == [".uncast.jsonl", "a.mp4"]
    shutil.copy(tmp_path / "short.mp4", clips / "b.mp4")
    assert "1 corrected, 0 left alone, 1 skipped" in run("correct", clips, "-o", out, "--warmth", 9)[2]


def test_a_second_run_on_a_clip_does_not_break_the_first(run, tmp_path):
    source, out = str(clip(tmp_path / "a.mp4", (room("coffee"), 9))), tmp_path / "out"
    second = []

    def meanwhile(*_):
        if not second and any(out.glob("*.part")):
            second.append(run("correct", source, "-o", f"{out}/", "--warmth", 9)[0])

    with open_pool(1) as pool:
        (first,) = correct_all({source: uncast.Edit(warmth=9)}, {source: "a.mp4"}, Destination(out), pool, meanwhile)
    assert (first.status, second) == ("changed", [0])
    assert "1 skipped" in run("correct", source, "-o", f"{out}/", "--warmth", 9)[2]


def test_a_cancelled_batch_ends_with_what_was_finished(photo, tmp_path):
    places = {str(shutil.copy(photo, tmp_path / f"{index}.jpg")): f"{index}.jpg" for index in range(20)}
    outcomes = []
    with open_pool(20, 2) as pool:
        for outcome in correct_all(dict.fromkeys(places, uncast.Edit()), places, Destination(tmp_path / "out"), pool):
            outcomes.append(Path(outcome.output).name)
            pool.cancel()
    assert sorted(outcomes) == visible(tmp_path / "out") and 0 < len(outcomes) <= 4


def test_many_small_files_go_to_processes_with_the_same_results(run, photo, tmp_path, monkeypatch):
    monkeypatch.setattr("uncast.shoot.pool.SMALL_PER_PROCESS", 10)
    (tmp_path / "in").mkdir()
    for index in range(20):
        os.link(photo, tmp_path / f"in/{index}.jpg")
    (tmp_path / "in/bad.jpg").write_text("damaged")
    with pool_for(list(map(str, (tmp_path / "in").iterdir())), Running(jobs=2)) as pool:
        assert not pool.shares_memory
    errors = run("correct", tmp_path / "in", "-o", tmp_path / "out", "-j", 2)[2]
    assert "bad.jpg: not a supported" in errors and "20 corrected" in errors
    run("correct", photo, "-o", tmp_path / "one.jpg")
    assert {path.read_bytes() for path in tmp_path.glob("out/*.jpg")} == {(tmp_path / "one.jpg").read_bytes()}
    assert "20 skipped" in run("correct", tmp_path / "in", "-o", tmp_path / "out", "-j", 1)[2]


def test_files_corrected_together_each_get_their_own_result(run, warm, tmp_path):
    (tmp_path / "in").mkdir()
    small = warm[::4, ::4]
    for name, pixels in {"a": small, "b": small[..., 1], "d": small[..., ::-1]}.items():
        PIL.Image.fromarray(pixels).save(tmp_path / f"in/{name}.png")
    (tmp_path / "in/c.png").write_text("damaged")
    places = {str(path): path.name for path in sorted((tmp_path / "in").iterdir())}
    with open_pool(4, 1) as pool:
        edits, together = dict.fromkeys(places, uncast.Edit()), replace(pool, per_task=4)
        statuses = [each.status for each in correct_all(edits, places, Destination(tmp_path / "out"), together)]
    assert statuses == ["changed", "unchanged", "failed", "changed"]
    run("correct", tmp_path / "in", "-o", tmp_path / "singly", "-j", 1)
    for name in ("a.png", "b.png", "d.png"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "singly" / name).read_bytes()


def test_a_run_leaves_nothing_outside_its_destination_and_our_cache(photo, tmp_path):
    world = tmp_path / "world"
    for name in ("home", "tmp", "here", "in"):
        (world / name).mkdir(parents=True)
    shutil.copy(photo, world / "in/a.jpg")
    (world / "in/b.dng").write_bytes(dng(mosaic(flat())))
    clip(world / "in/c.mp4", (room("coffee"), 3))
    before = set(world.rglob("*"))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_"))}
    environment |= {"HOME": str(world / "home"), "TMPDIR": str(world / "tmp")}
    for words in (["../in", "-o", "../out", "--warmth", "9"], ["../in/a.jpg", "-o", "-"]):
        subprocess.run(
            [*COMMAND, "correct", *words], cwd=world / "here", env=environment, check=True, stdout=subprocess.DEVNULL
        )
    left = {path.relative_to(world).as_posix() for path in set(world.rglob("*")) - before}
    assert {"out/a.jpg", "out/b.tif", "out/c.mp4"} < left
    assert [name for name in left if not name.startswith(("out", "home/.cache/uncast"))] in ([], ["home/.cache"])

"""Clips that are bad, stopped, private, or corrected twice at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from clips import corrected, decoded, made, pan, tool, write_clip

import uncast
from uncast.core.edit import Edit


@pytest.fixture(params=["a.mp4", "a.mkv"])
def source(request, warm, tmp_path):
    return write_clip(tmp_path / request.param, [frame[::2, ::2] for frame in pan(warm, 12)])


def test_bad_clips_leave_no_output(run, warm, tmp_path):
    for name in ("cut.mp4", "cut.mkv"):
        whole = write_clip(tmp_path / name, pan(warm, 80)).read_bytes()
        (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile cut.mp4\n")
    (tmp_path / "empty.mov").touch()
    made(tmp_path / "sound.mp4", "-vn", sound=True)
    status, _, errors = run("correct", tmp_path, "-o", tmp_path / "out")
    assert status == 1 and "5 failed" in errors and not list(tmp_path.glob("out/*"))
    causes = {"cut.mp4": "the video data is cut off", "cut.mkv": "the video data is cut off", "list.mp4": "damaged"}
    for name, cause in (causes | {"empty.mov": "the file is empty", "sound.mp4": "holds no video"}).items():
        assert f"{name}: {cause}" in errors


def test_sound_is_never_dropped_to_fit_a_container(tmp_path):
    with pytest.raises(uncast.UncastError, match=r"a\.mp4: its aac audio cannot go into webm"):
        corrected(made(tmp_path / "a.mp4", sound=True), tmp_path / "b.webm")


@pytest.mark.parametrize("lock", [False, True])
def test_progress_hears_every_frame_and_can_stop_the_work_at_any_point(source, tmp_path, lock):
    output, heard = tmp_path / "out" / source.name, []
    corrected(source, output, Edit("grey-world"), lock=lock, progress=lambda *report: heard.append(report))
    assert all([done for _, done, _ in heard].count(frame) >= 1 + lock for frame in range(1, 13))
    output.unlink()
    for last in (1, 8, len(heard) - 4, len(heard)):
        calls = []

        def stop(*report, calls=calls, last=last):
            calls.append(report)
            if len(calls) == last:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            corrected(source, output, Edit("grey-world"), lock=lock, progress=stop)
        assert len(calls) == last and not list(output.parent.iterdir())


def test_a_partial_clip_is_as_private_as_its_source(source, tmp_path):
    source.chmod(0o600)
    modes = set()

    def look(*_):
        modes.update(path.stat().st_mode & 0o777 for path in tmp_path.glob("out/.*"))

    corrected(source, tmp_path / "out" / source.name, progress=look)
    assert modes == {0o600}


def test_two_runs_on_one_clip_give_the_bytes_of_one(source, tmp_path):
    corrected(source, tmp_path / f"alone{source.suffix}")
    output, together = tmp_path / f"twice{source.suffix}", threading.Barrier(2, timeout=30)
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(corrected, source, output, progress=lambda *_: together.wait()) for _ in range(2)]
    assert [run.result() for run in runs] == [[], []] and len(decoded(output)) == 12
    assert output.read_bytes() == (tmp_path / f"alone{source.suffix}").read_bytes()


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.webm"])
def test_a_clip_that_lacks_only_its_last_frames_is_refused(name, tmp_path):
    whole = made(tmp_path / name, sound=True).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 9 // 10])
    with pytest.raises(uncast.UncastError, match="cut off"):
        corrected(tmp_path / name, tmp_path / f"out-{name}")


@pytest.mark.parametrize(("name", "muxer"), [("a.avi", "avi"), ("a.mkv", "matroska")])
def test_a_clip_that_was_written_to_a_pipe_is_whole(name, muxer, tmp_path):
    (tmp_path / name).write_bytes(tool("ffmpeg", "-i", made(tmp_path / "a.mp4"), "-f", muxer, "-"))
    corrected(tmp_path / name, tmp_path / f"out-{name}")
    assert len(decoded(tmp_path / f"out-{name}")) == 10

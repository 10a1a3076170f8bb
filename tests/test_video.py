import itertools
from fractions import Fraction

import av
import numpy as np
import pytest
import skimage.data
from conftest import WARM, difference

import uncast


def pan(picture, count=40):
    return [picture[60:252, 3 * step : 3 * step + 256] for step in range(count)]


@pytest.fixture(scope="module")
def two_shots(warm):
    return pan(warm) + pan(uncast.correct(skimage.data.coffee(), WARM))


def write_clip(path, frames, codec="libx264", layout="yuv420p", **tags):
    tags = {"colorspace": 1, "color_range": 1, "color_primaries": 1, "color_trc": 1} | tags
    with av.open(path, "w", container_options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as file:
        stream = file.add_stream(codec, 25, options={"crf": "8"} if "lib" in codec else {})
        tags |= {"height": frames[0].shape[0], "width": frames[0].shape[1], "pix_fmt": layout}
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))
            frame = frame.reformat(
                format=layout,
                dst_colorspace={1: "ITU709", 6: "ITU601"}[tags["colorspace"]],
                dst_color_range=tags["color_range"],
            )
            frame.pts, frame.time_base = index + index // 3, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def decoded(path):
    with av.open(path) as file:
        return list(file.decode(video=0))


def rgb(frame):
    return frame.reformat(format="yuv444p16le").to_ndarray(format="rgb48le") / 257


def test_the_light_is_steady_and_resets_at_a_cut(two_shots):
    tracker, lights, cuts = uncast.Tracker(), [], []
    for index, frame in enumerate(two_shots):
        lights.append(tracker.estimate(frame))
        cuts += [index] * tracker.cut
    steps = [uncast.angular_error(*pair) for pair in itertools.pairwise(lights)]
    assert cuts == [0, 40] and max(steps[:39] + steps[40:]) <= 0.2
    assert uncast.angular_error(lights[40], uncast.estimate(two_shots[40])) < 1e-6


def test_a_slow_change_is_followed(balanced):
    tracker = uncast.Tracker("grey-world")
    for step in [*np.linspace(0, 0.5, 100), *[0.5] * 60]:
        tracker.estimate(frame := uncast.correct(balanced[::8, ::8], WARM**-step))
    assert uncast.angular_error(tracker.light, uncast.estimate(frame, "grey-world")) < 0.2


def test_a_locked_light_holds(two_shots):
    tracker = uncast.Tracker(lock=True)
    assert len({tuple(tracker.estimate(frame).rgb) for frame in two_shots}) == 2


@pytest.mark.parametrize(
    ("name", "codec", "layout", "tags"),
    [
        ("a.mp4", "libx264", "yuv420p", {}),
        ("a.mkv", "libx264", "yuv444p", {"colorspace": 6, "color_range": 2}),
        ("a.mp4", "libx265", "yuv420p10le", {}),
        ("a.mov", "prores_ks", "yuv422p10le", {}),
        ("a.mov", "prores_ks", "yuva444p10le", {}),
        ("a.webm", "libvpx-vp9", "yuv420p", {}),
    ],
)
def test_clips_keep_their_format_and_match_stills(run, warm, tmp_path, name, codec, layout, tags):
    source = write_clip(tmp_path / name, pan(warm, 7), codec, layout, **tags)
    uncast.save_light(uncast.Illuminant(WARM), tmp_path / "light.json")
    assert (
        run("correct", source, "-o", tmp_path / f"out-{name}", "--light", tmp_path / "light.json", "--quality", 100)[0]
        == 0
    )
    for old, new in zip(decoded(source), decoded(tmp_path / f"out-{name}"), strict=True):
        for field in ("time", "colorspace", "color_range", "color_primaries", "color_trc"):
            assert getattr(new, field) == getattr(old, field), field
        expected = uncast.correct(rgb(old), WARM, encoding="srgb", white=255)
        assert new.format.name == old.format.name and difference(rgb(new).mean((0, 1)), expected.mean((0, 1))).max() < 1


@pytest.mark.parametrize("option", ["--lock", "--local"])
def test_options_work_on_clips(run, two_shots, balanced, tmp_path, option):
    source = write_clip(tmp_path / "a.mp4", two_shots[32:48])
    assert run("correct", source, "-o", tmp_path / "b.mp4", option)[0] == 0
    frames, truth = decoded(tmp_path / "b.mp4"), pan(balanced)[32]
    assert (
        len(frames) == 16 and difference(rgb(frames[0]), truth).mean() < 0.6 * difference(two_shots[32], truth).mean()
    )


def test_sound_time_rotation_and_place_are_kept(run, files, tmp_path):
    def facts(path):
        with av.open(path) as file:
            sound = [(bytes(p), p.pts * p.time_base) for p in file.demux(audio=0) if p.size]
            return (
                sound,
                file.metadata["com.apple.quicktime.location.ISO6709"],
                [(f.time, f.rotation) for f in decoded(path)],
            )

    assert run("correct", files / "video/with-gps.mov", "-o", tmp_path / "out.mov")[0] == 0
    assert facts(tmp_path / "out.mov") == facts(files / "video/with-gps.mov")


def test_bad_clips_leave_no_output(run, two_shots, tmp_path):
    write_clip(tmp_path / "PQ.mp4", two_shots[:3], color_trc=16)
    write_clip(tmp_path / "HLG.mp4", two_shots[:3], color_trc=18)
    for name in ("cut.mp4", "cut.mkv"):
        whole = write_clip(tmp_path / name, two_shots).read_bytes()
        (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile PQ.mp4\n")
    status, _, errors = run("correct", tmp_path, "-o", tmp_path / "out")
    assert status == 1 and "5 failed" in errors and not list(tmp_path.glob("out/*"))
    assert (
        "PQ.mp4: the HDR curve PQ" in errors
        and "HLG.mp4: the HDR curve HLG" in errors
        and "list.mp4: damaged" in errors
    )

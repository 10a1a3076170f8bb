"""A picture comes back in the codec, layout and shape that it came in."""

import av
import numpy as np
import pytest
from clips import corrected, decoded, made, other_packets, rgb, tool, write_clip
from conftest import WARM, difference

import uncast
from uncast.core.edit import Edit

PAL, HD = {"size": "720x576", "seconds": 0.08}, {"size": "1920x1080", "seconds": 0.04}
DNX = {"size": "256x120", "seconds": 0.08}
ODD = {"size": "129x97"}
FIELDS = "-flags +ildct+ilme -vf setfield="


def description(path):
    with av.open(path) as file:
        context, frames = file.streams.video[0].codec_context, list(file.decode(video=0))
        shapes = [(frame.width, frame.height, frame.format.name, frame.interlaced_frame) for frame in frames]
        return context.codec.canonical_name, context.profile, context.field_order, shapes


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("a.mov", "-c:v dnxhd -profile:v dnxhr_lb -pix_fmt yuv422p", DNX),
        ("a.mov", "-c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le", DNX),
        ("a.mov", "-c:v dnxhd -profile:v dnxhr_444 -pix_fmt yuv444p10le", DNX),
        ("a.mov", "-c:v dnxhd -b:v 36M -pix_fmt yuv422p", HD),
        ("a.mov", f"-c:v prores_ks -profile:v lt {FIELDS}tff", {}),
        ("a.mov", "-c:v cfhd -pix_fmt yuv422p10le", {}),
        ("a.mov", "-c:v qtrle", ODD),
        ("a.mov", "-c:v v210", {}),
        ("a.avi", "-c:v dvvideo -pix_fmt yuv420p", PAL),
        ("a.avi", "-c:v mjpeg -pix_fmt yuvj422p", ODD),
        ("a.avi", "-c:v rawvideo -pix_fmt bgr24", {}),
        ("a.avi", "-c:v rawvideo -pix_fmt yuyv422", {}),
        ("a.avi", "-c:v huffyuv", {}),
        ("a.avi", "-c:v utvideo", {}),
        ("a.avi", "-c:v msmpeg4", {}),
        ("a.avi", "-c:v wmv2", {}),
        ("a.mkv", "-c:v mpeg1video", {}),
        ("a.avi", "-c:v libx264 -pix_fmt yuv420p -bf 3", {}),
        ("a.mp4", "-c:v mpeg4 -video_track_timescale 90000", ODD),
        ("a.mp4", f"-c:v libx264 -pix_fmt yuv420p {FIELDS}bff", {}),
        ("a.mp4", "-c:v libx264rgb", {}),
        ("a.mp4", "-c:v libx264 -pix_fmt yuv422p10le -g 1", {}),
        ("a.mp4", "-c:v libx264 -pix_fmt yuv420p -movflags frag_keyframe+empty_moov", {}),
        ("a.mkv", "-c:v ffv1 -level 3 -pix_fmt yuva422p10le", ODD),
        ("a.mkv", "-c:v libvpx-vp9 -pix_fmt yuv420p", ODD),
        ("a.m2ts", f"-c:v mpeg2video -pix_fmt yuv420p {FIELDS}tff", {}),
        ("a.mts", "-c:v libx265 -x265-params log-level=none -pix_fmt yuv420p", {}),
    ],
)
def test_the_codec_and_its_layout_stay(tmp_path, name, options, shape):
    source, output = made(tmp_path / name, options, **shape), tmp_path / f"out-{name}"
    assert corrected(source, output, Edit(light=WARM)) == []
    assert description(output) == description(source)
    old, new = (rgb(decoded(path)[-1]) for path in (source, output))
    error = difference(new, uncast.correct(old, WARM, encoding="srgb", white=255)).mean()
    assert error < difference(new, old).mean() / 3


@pytest.mark.parametrize(
    ("codec", "layout", "options"),
    [
        ("libx264", "yuv420p", {"qp": "0"}),
        ("libx264", "yuv422p10le", {"qp": "0"}),
        ("libx265", "yuv420p", {"x265-params": "lossless=1:log-level=none"}),
        ("libvpx-vp9", "yuv420p", {"lossless": "1"}),
    ],
)
def test_lossless_stays_lossless(warm, tmp_path, codec, layout, options):
    for name, way in (("a.mkv", (codec, layout, options)), ("exact.mkv", ("ffv1", layout))):
        corrected(write_clip(tmp_path / name, [warm[:64, :64], warm[2:66, :64]], *way), tmp_path / f"out-{name}")
    raw, exact = (tool("ffmpeg", "-i", tmp_path / f"out-{n}.mkv", "-f", "rawvideo", "-") for n in ("a", "exact"))
    assert raw == exact


def test_lossy_444_does_not_swell_into_lossless(tmp_path):
    source = made(tmp_path / "a.mp4", "-c:v libx264 -pix_fmt yuv444p -crf 17")
    corrected(source, tmp_path / "b.mp4")
    assert (tmp_path / "b.mp4").stat().st_size < 1.5 * source.stat().st_size


def test_another_codec_is_named_and_takes_an_odd_size(tmp_path):
    source = made(tmp_path / "a.mkv", "-c:v libtheora -pix_fmt yuv420p", **ODD)
    assert corrected(source, tmp_path / "b.mkv") == ["the codec theora (it is now h264)"]
    assert {(frame.width, frame.height) for frame in decoded(tmp_path / "b.mkv")} == {(129, 97)}


def test_alpha_is_kept_in_webm_and_named_elsewhere(shared, tmp_path):
    source = shared / "faults/alpha.webm"
    assert corrected(source, tmp_path / "a.webm") == []
    alpha = tool(
        "ffmpeg", "-c:v", "libvpx-vp9", "-i", tmp_path / "a.webm", "-vf", "alphaextract", "-f", "rawvideo", "-"
    )
    assert set(alpha) == {129}
    assert "transparency" in corrected(source, tmp_path / "a.mp4")


def test_frames_of_two_sizes_are_padded_not_squashed(shared, tmp_path):
    source = shared / "faults/size_change.mkv"
    assert "192x192" in corrected(source, tmp_path / "a.mkv")[0]
    for old, new in zip(decoded(source), decoded(tmp_path / "a.mkv"), strict=True):
        top, left = (192 - old.height) // 2, (192 - old.width) // 2
        assert difference(rgb(new)[top : top + old.height, left : left + old.width], rgb(old)).mean() < 4
        assert new.time == old.time and rgb(new)[:8, :8].max() < 3


def test_b_frames_from_avi_are_shown_on_time(shared, tmp_path):
    corrected(shared / "faults/h264.avi", tmp_path / "a.mp4")
    assert [frame.time for frame in decoded(tmp_path / "a.mp4")] == pytest.approx(np.arange(20) / 20)


@pytest.mark.parametrize("options", ["-pix_fmt yuv420p", "-c:v png -pix_fmt gray"])
def test_a_clip_that_needs_no_change_is_not_encoded_again(tmp_path, options):
    source = made(tmp_path / "a.mov", options, sound=True)
    edit = Edit(warmth=20) if "gray" in options else Edit(strength=0)
    assert corrected(source, tmp_path / "b.mov", edit) == []
    assert (tmp_path / "b.mov").read_bytes() == source.read_bytes()
    corrected(source, tmp_path / "b.mp4", edit)
    assert np.array_equal(*([rgb(frame) for frame in decoded(path)] for path in (source, tmp_path / "b.mp4")))
    assert other_packets(tmp_path / "b.mp4") == other_packets(source)


@pytest.mark.parametrize(
    ("name", "options", "codec", "layout"),
    [
        ("a.webm", "-c:v libvpx-vp9 -pix_fmt yuv420p10le", None, "yuv420p10le"),
        ("a.mp4", "-c:v libaom-av1 -cpu-used 8 -pix_fmt yuv444p", "av1", "yuv420p"),
        ("a.mov", "-c:v hap -format hap_alpha -pix_fmt rgba", "prores", "yuva444p12le"),
    ],
)
def test_depth_and_alpha_count_for_more_than_the_codec(tmp_path, name, options, codec, layout):
    source, output = made(tmp_path / name, options, size="64x64", seconds=0.12), tmp_path / f"out-{name}"
    names = corrected(source, output)
    assert [frame.format.name for frame in decoded(output)] == [layout] * 3
    assert codec in (None, description(output)[0]) and bool(names) == (description(output) != description(source))


def test_xvid_keeps_its_tag(tmp_path):
    corrected(made(tmp_path / "a.avi", "-c:v mpeg4 -vtag XVID"), tmp_path / "b.avi")
    with av.open(tmp_path / "b.avi") as file:
        assert file.streams.video[0].codec_context.codec_tag == "XVID"


def test_what_quicktime_cannot_hold_is_told_from_damage(tmp_path):
    assert corrected(made(tmp_path / "a.webm"), tmp_path / "a.mov") == ["the codec vp9 (it is now h264)"]
    with pytest.raises(uncast.UncastError, match="its flac audio cannot go into mov"):
        corrected(made(tmp_path / "a.mkv", "-c:a flac", sound=True), tmp_path / "b.mov")

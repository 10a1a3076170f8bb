"""Clips that are cut off or damaged are refused, and whole ones as cameras write them are not."""

import os

import av
import numpy as np
import pytest
from clips import corrected, decoded, made, other_packets, tool

import uncast

CODECS = {
    "h264": "-c:v libx264 -preset veryfast -crf 5 -g 5 -pix_fmt yuv420p",
    "hevc": "-c:v libx265 -preset ultrafast -crf 5 -g 5 -pix_fmt yuv420p -x265-params log-level=none",
    "mpeg2": "-c:v mpeg2video -q:v 1 -g 5 -bf 2",
    "mpeg4": "-c:v mpeg4 -q:v 1 -g 5",
    "vp9": "-c:v libvpx-vp9 -g 5 -deadline realtime -pix_fmt yuv420p",
}
NOISE = "-vf noise=alls=20:allf=t"
M2TS = 192


def pictures(path):
    """The offset and size of each frame's data."""
    with av.open(path) as file:
        return [(packet.pos, packet.size) for packet in file.demux(video=0) if packet.size]


def refused(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(uncast.UncastError, match=f"{path.name}: .*{cause}"):
        corrected(path, path.with_stem("out"))
    assert not path.with_stem("out").exists()


@pytest.mark.parametrize("codec", ["h264", "mpeg2"])
@pytest.mark.parametrize("part_of_a_packet", [0, 100])
def test_a_transport_stream_that_ends_inside_a_frame_is_refused(codec, part_of_a_packet, tmp_path):
    source = made(tmp_path / "a.m2ts", CODECS[codec], NOISE)
    start, size = pictures(source)[-2]
    refused(source, source.read_bytes()[: (start + size // 2) // M2TS * M2TS + part_of_a_packet], "cut off")


@pytest.mark.parametrize("hole", [b"", bytes(3 * M2TS)], ids=["left out", "zeros"])
def test_a_transport_stream_that_lacks_packets_is_refused(hole, tmp_path):
    source = made(tmp_path / "a.m2ts", CODECS["h264"], NOISE)
    data, at = source.read_bytes(), pictures(source)[5][0] + M2TS
    refused(source, data[:at] + hole + data[at + 3 * M2TS :], "damaged")


@pytest.mark.parametrize("codec", ["h264", "hevc", "mpeg2"])
def test_a_recording_may_start_anywhere(codec, tmp_path):
    source = made(tmp_path / "a.mts", CODECS[codec], NOISE, "-f mpegts", seconds=0.8)
    source.write_bytes(source.read_bytes()[pictures(source)[2][0] + 300 :])
    assert corrected(source, tmp_path / "b.mts") == ["the frames before the first key frame"]
    assert len(decoded(tmp_path / "b.mts")) == len(decoded(source)) >= 10


@pytest.mark.parametrize("codec", ["h264", "mpeg4", "vp9"])
def test_a_copy_may_start_between_key_frames(codec, tmp_path):
    whole = made(tmp_path / "whole.mkv", CODECS[codec], "-bf 0")
    tool("ffmpeg", "-i", whole, "-ss", 0.1, "-c", "copy", "-copyinkf", tmp_path / "a.mkv")
    assert corrected(tmp_path / "a.mkv", tmp_path / "b.mkv") == ["the frames before the first key frame"]
    assert len(decoded(tmp_path / "b.mkv")) >= 5


@pytest.mark.parametrize("suffix", [".m2ts", ".mp4"])
@pytest.mark.parametrize("clock", [0, 3600])
def test_joined_recordings_play_one_after_the_other(suffix, clock, tmp_path):
    options = CODECS["h264"], "-c:a ac3"
    first = made(tmp_path / "1.m2ts", *options, sound=True)
    second = made(tmp_path / "2.m2ts", *options, f"-vf negate -output_ts_offset {clock}", sound=True)
    (tmp_path / "a.m2ts").write_bytes(first.read_bytes() + second.read_bytes() + first.read_bytes())
    corrected(tmp_path / "a.m2ts", output := tmp_path / f"b{suffix}")
    frames, (sound,) = decoded(output), other_packets(output).values()
    steps = np.diff([frame.time for frame in frames])
    assert len(frames) == 30 and 0.039 < steps.min() <= steps.max() < 0.08
    assert len(sound) == 3 * len(other_packets(first)[1])
    assert sound[len(sound) * 2 // 3][1] - frames[20].time == pytest.approx(sound[0][1] - frames[0].time, abs=0.015)
    corners = [frame.to_ndarray(format="gray")[2, 2] > 128 for frame in frames]
    assert corners == [False] * 10 + [True] * 10 + [False] * 10


def test_recordings_with_different_tracks_are_not_joined(tmp_path):
    first, second = (made(tmp_path / f"{codec}.m2ts", CODECS[codec]).read_bytes() for codec in ("h264", "mpeg2"))
    refused(tmp_path / "a.m2ts", first + second, "tracks differ")


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mkv", "vp9", ""),  # Only the cluster's checksum shows it.
        ("a.mkv", "mpeg4", "-write_crc32 0"),
        ("a.avi", "mpeg4", ""),
        ("a.mp4", "hevc", ""),
    ],
)
def test_a_hole_in_a_frame_is_refused(name, codec, options, tmp_path):
    source = made(tmp_path / name, CODECS[codec], NOISE, options)
    data, (start, size) = bytearray(source.read_bytes()), pictures(source)[5]
    data[start + size // 2 : start + size // 2 + 64] = bytes(64)
    refused(source, data, "damaged")


def test_a_hole_between_the_frames_of_a_webm_is_refused(tmp_path):
    source = made(tmp_path / "a.webm", CODECS["vp9"], "-cluster_time_limit 100")
    data, (start, _) = bytearray(source.read_bytes()), pictures(source)[1]
    data[start - 8 : start + 8] = bytes(16)
    refused(source, data, "damaged")


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="only Linux has these priorities")
def test_encoding_av1_leaves_no_thread_at_real_time_priority(tmp_path):
    def policies():
        return {os.sched_getscheduler(int(thread)) for thread in os.listdir("/proc/self/task")}  # noqa: PTH208

    before, seen = policies(), set()
    source = made(tmp_path / "a.webm", CODECS["vp9"], "-pix_fmt yuv420p10le", size="64x64", seconds=0.12)
    names = corrected(source, tmp_path / "b.webm", progress=lambda *_: seen.update(policies()))
    assert names == ["the codec vp9 (it is now av1)"] and seen | policies() == before

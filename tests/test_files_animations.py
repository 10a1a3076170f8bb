"""Animated PNG, WebP, GIF and AVIF."""

from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest
from clips import made, tool
from conftest import WARM, difference
from still_files import corrected, encoded, left_out, rewritten

import uncast
from uncast.core.image import Metadata, Timing

KINDS = ["png", "webp", "gif", "avif"]


def animation(pictures, durations, poster=False):
    metadata = Metadata(timing=Timing(durations, 2, poster))
    return uncast.Image(pictures[0], metadata=metadata, frames=tuple(map(uncast.Image, pictures[1:])))


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif", ".gif"])
def test_animations_keep_their_frames(suffix, warm, tmp_path):
    frames = [PIL.Image.fromarray(warm[:64, start : start + 64]) for start in (0, 100, 200)]
    frames[0].save(source := tmp_path / f"a{suffix}", save_all=True, append_images=frames[1:], duration=[40, 80, 120])
    corrected(source, tmp_path / f"b{suffix}")
    for old, frame, duration in zip(
        frames, PIL.ImageSequence.Iterator(PIL.Image.open(tmp_path / f"b{suffix}")), (40, 80, 120), strict=True
    ):
        assert difference(frame.convert("RGB"), uncast.correct(old, WARM)).mean() < 8
        assert frame.info["duration"] == duration


@pytest.mark.parametrize("source", [".png", ".webp", ".gif"])
@pytest.mark.parametrize("target", [".png", ".webp", ".gif", ".avif"])
def test_animations_keep_their_timing_and_holes(source, target, warm, tmp_path):
    frames = np.stack([np.dstack([warm[:32, start : start + 32], np.full((32, 32), 255, "u1")]) for start in (0, 99)])
    frames[0, :16, :, 3], frames[1, 16:, :, 3] = 0, 0
    first, second = map(PIL.Image.fromarray, frames)
    options = {"loop": 2, "disposal": 2} if source == ".gif" else {"loop": 3}  # GIF counts the repeats.
    first.save(tmp_path / f"a{source}", save_all=True, append_images=[second], duration=[50, 120], **options)
    left_out(tmp_path / f"a{source}", tmp_path / f"b{target}")
    after = uncast.read(tmp_path / f"b{target}")
    assert (after.metadata.timing.durations, after.metadata.timing.loops) == ((50, 120), 3)
    assert difference([after.alpha, after.frames[0].alpha], frames[..., 3]).max() < 8


def test_webp_frames_are_put_together_as_pillow_does(files):
    image, picture = uncast.read(files / "webp/iss634.webp"), PIL.Image.open(files / "webp/iss634.webp")
    for ours, theirs in zip((image, *image.frames), PIL.ImageSequence.Iterator(picture), strict=True):
        assert np.array_equal(np.dstack([ours.pixels, ours.alpha]), theirs)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_still", [True, False])
def test_equal_frames_stay_frames(kind, is_still, warm):
    first, second = warm[:48, :64], warm[:48, :64].copy()
    second[11:20, 21:40] = first[11:20, 21:40] if is_still else (200, 40, 40)
    source = animation([first, first, second, second], (40, 80, 120, 70_000))
    data, names = rewritten(encoded(source, kind))
    after, wanted = uncast.read(data), uncast.correct(source, WARM)
    assert (after.metadata.timing, names) == (source.metadata.timing, "")
    for new, old in zip((after, *after.frames), (wanted, *wanted.frames), strict=True):
        assert difference(new.pixels, old.pixels).mean() < (0.01 if kind == "png" else 4)


@pytest.mark.parametrize("suffix", [".apng", ".webp"])
def test_an_animation_of_one_frame_stays_one(suffix, warm, tmp_path):
    two = encoded(animation([warm[:16, :16]] * 2, (40, 80)), suffix)
    image = uncast.read(two)
    one = replace(image, frames=(), metadata=replace(image.metadata, timing=Timing((40,), 2, False)))
    uncast.write(one, tmp_path / f"a{suffix}")
    assert left_out(tmp_path / f"a{suffix}", tmp_path / f"b{suffix}") == ""
    assert uncast.read(tmp_path / f"b{suffix}").metadata.timing == one.metadata.timing
    assert left_out(tmp_path / f"a{suffix}", tmp_path / "b.avif") == "the animation's timing"


@pytest.mark.parametrize("kind", KINDS)
def test_a_poster_is_kept_or_named(kind, warm, tmp_path):
    pictures = [np.full((16, 16, 3), level, np.uint8) for level in (30, 120, 210)]
    uncast.write(animation(pictures, (40, 80), poster=True), tmp_path / "a.png")
    names = left_out(tmp_path / "a.png", tmp_path / f"b.{kind}")
    after = uncast.read(tmp_path / f"b.{kind}")
    assert after.metadata.timing == Timing((40, 80), 2, kind == "png")
    assert ("stands in" in names, after.pixels.mean() > 75) == (kind != "png",) * 2


@pytest.mark.parametrize("kind", KINDS)
def test_thirty_frames_a_second_do_not_drift(kind, warm):
    after = uncast.read(encoded(animation([warm[:16, :16]] * 30, (1000 / 30,) * 30), kind))
    assert sum(after.metadata.timing.durations) == pytest.approx(1000)


def test_an_avif_keeps_its_frame_rate(tmp_path):
    made(tmp_path / "a.avif", "-r 30000/1001 -pix_fmt yuv420p -c:v libaom-av1 -cpu-used 8", size="32x32", seconds=0.2)
    corrected(tmp_path / "a.avif", tmp_path / "b.avif")
    assert b"r_frame_rate=30000/1001" in tool("ffprobe", "-show_streams", tmp_path / "b.avif")


def test_a_transparent_colour_in_an_animation_becomes_alpha(warm, tmp_path):
    frames = np.stack([warm[:16, :16], warm[16:32, :16]])
    frames[:, :4] = 0, 255, 0
    first, second = map(PIL.Image.fromarray, frames)
    first.save(tmp_path / "a.png", save_all=True, append_images=[second], transparency=(0, 255, 0))
    corrected(tmp_path / "a.png", tmp_path / "b.png")
    after = uncast.read(tmp_path / "b.png")
    for frame in (after, *after.frames):
        assert not frame.alpha[:4].any() and frame.alpha[4:].all()


def test_an_avif_keeps_its_date_and_tags(exiftool, warm, tmp_path):
    uncast.write(animation([warm[:16, :16]] * 2, (40, 80)), source := tmp_path / "a.avif")
    tool("exiftool", "-QuickTime:CreateDate=2020:01:02 03:04:05", "-ItemList:Artist=Me", "-XMP:Rating=3", source)
    assert left_out(source, tmp_path / "b.avif") == ""
    tags = exiftool(tmp_path / "b.avif")
    assert tags["QuickTime:CreateDate"] == "2020:01:02 03:04:05"
    assert (tags["ItemList:Artist"], tags["XMP-xmp:Rating"]) == ("Me", 3)
    assert "the clip's tags" in left_out(source, tmp_path / "b.png")

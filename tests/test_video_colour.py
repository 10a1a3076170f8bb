"""What a correction does to a clip's colours."""

import av
import numpy as np
import PIL.Image
import pytest
import skimage.color
import skimage.data
from clips import corrected, decoded, pan, rgb, tool, write_clip
from conftest import WARM, difference

import uncast
from uncast.core.edit import Edit
from uncast.correction.correction import Correction
from uncast.io.cube import write_cube
from uncast.video.frames import Picture
from uncast.video.shots import find_shots

LOSSLESS = {"codec": "ffv1", "layout": "yuv444p"}


@pytest.fixture(scope="module")
def two_shots(tmp_path_factory, warm):
    """Six frames of each. The first is lit warm on the left and cool on the right."""
    mixed = np.concatenate([warm[:, :140], uncast.correct(skimage.data.astronaut(), WARM)[:, 140:]], axis=1)
    moving = [frame[::2, ::2] for frame in pan(mixed, 24)[::4] + pan(uncast.correct(skimage.data.coffee(), WARM), 6)]
    return write_clip(tmp_path_factory.mktemp("clip") / "two.mkv", moving, **LOSSLESS)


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
def test_clips_keep_their_format_and_match_stills(warm, tmp_path, name, codec, layout, tags):
    source = write_clip(tmp_path / name, pan(warm, 7), codec, layout, **tags)
    corrected(source, tmp_path / f"out-{name}", Edit(light=WARM), quality=100)
    for old, new in zip(decoded(source), decoded(tmp_path / f"out-{name}"), strict=True):
        for field in ("time", "colorspace", "color_range", "color_primaries", "color_trc"):
            assert getattr(new, field) == getattr(old, field), field
        expected = uncast.correct(rgb(old), WARM, encoding="srgb", white=255)
        assert new.format.name == old.format.name and difference(rgb(new).mean((0, 1)), expected.mean((0, 1))).max() < 1


def test_an_rgb_clip_is_corrected_exactly_as_a_still(warm, tmp_path):
    frames = [frame[:95, :127] for frame in pan(warm, 2)]
    corrected(write_clip(tmp_path / "a.mov", frames, "png", "rgb24"), tmp_path / "b.mov", Edit(light=WARM))
    for frame, new in zip(frames, decoded(tmp_path / "b.mov"), strict=True):
        assert difference(new.to_ndarray(format="rgb24"), uncast.correct(frame, WARM)).max() <= 1


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv440p", "yuv411p", "yuv420p12le"])
def test_the_last_row_and_column_of_an_odd_size_are_corrected(tmp_path, layout):
    frame = np.full((33, 47, 3), (150, 120, 90), np.uint8)
    source = write_clip(tmp_path / "a.mkv", [frame], "ffv1", layout)
    assert corrected(source, tmp_path / "b.mkv", Edit(light=WARM)) == []
    assert difference(rgb(decoded(tmp_path / "b.mkv")[0]), uncast.correct(frame, WARM)).max() < 3


def test_the_default_removes_a_cast(warm, balanced, tmp_path):
    corrected(write_clip(tmp_path / "a.mp4", pan(warm, 3)), tmp_path / "b.mp4", Edit())
    truth = pan(balanced)[0]
    assert difference(rgb(decoded(tmp_path / "b.mp4")[0]), truth).mean() < 0.6 * difference(pan(warm)[0], truth).mean()


@pytest.mark.parametrize(
    ("base", "option"),
    [
        ("", "--method white-patch"),
        ("", "--local"),
        ("", "--region 4,4,20,20"),
        ("", "--mask mask.png"),
        ("", "--kelvin 3000"),
        ("", "--light light.json"),
        ("", "--reference photo.jpg"),
        ("", "--strength 0.3"),
        ("", "--warmth 30"),
        ("", "--encoding linear"),
        ("", "--black 40"),
        ("", "--white 180"),
        ("--kelvin 3000", "--tint 40"),
        ("-m grey-world", "--lock"),
        ("--lock", "--local"),
        ("-m grey-world --local", "--lock"),
        ("-m grey-edge", "--p 1"),
        ("-m grey-edge", "--sigma 0.5"),
    ],
)
@pytest.mark.usefixtures("photo")
def test_each_option_changes_the_result(run, two_shots, tmp_path, monkeypatch, base, option):
    monkeypatch.chdir(tmp_path)
    uncast.save_light(uncast.Illuminant(WARM**2), "light.json")
    PIL.Image.fromarray(np.broadcast_to(np.arange(128) < 40, (96, 128))).save("mask.png")
    results = []
    for name, options in (("without.mkv", base), ("with.mkv", f"{base} {option}")):
        assert run("correct", two_shots, "-o", name, *options.split())[0] == 0
        results.append([rgb(frame) for frame in decoded(name)])
    assert difference(*results).mean() > 0.2


def test_quality_changes_the_size(run, warm, tmp_path):
    source = write_clip(tmp_path / "a.mp4", pan(warm, 3))
    for quality in (40, 95):
        assert run("correct", source, "-o", tmp_path / f"{quality}.mp4", "--quality", quality)[0] == 0
    assert (tmp_path / "95.mp4").stat().st_size > 2 * (tmp_path / "40.mp4").stat().st_size


def test_shots_have_their_times_and_the_lights_that_lock_applies(two_shots, tmp_path):
    first, second = shots = find_shots(two_shots, Edit())
    assert (first.frames, second.frames) == (range(6), range(6, 12))
    assert (first.start, first.end, second.start, second.end) == (0, 0.32, 0.32, 0.6)
    corrected(two_shots, tmp_path / "locked.mkv", Edit(), lock=True)
    for index, shot in enumerate(shots):
        corrected(two_shots, tmp_path / f"{index}.mkv", Edit(light=shot.light))
        locked, given = (decoded(tmp_path / name) for name in ("locked.mkv", f"{index}.mkv"))
        assert all(np.array_equal(rgb(locked[number]), rgb(given[number])) for number in shot.frames)


def test_a_shots_cube_matches_lock(two_shots, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edit = Edit(warmth=10, strength=0.9)
    corrected(two_shots, tmp_path / "locked.mkv", edit, lock=True)
    for index, shot in enumerate(find_shots(two_shots, edit)):
        write_cube(Correction.of(shot.space, shot.light, edit), "look.cube")
        graded = ["-vf", "format=gbrp16le,lut3d=look.cube", "-c:v", "ffv1", f"{index}.mkv"]
        tool("ffmpeg", "-i", two_shots, *graded)
        ours = rgb(decoded("locked.mkv")[shot.frames[0]]) / 255
        theirs = decoded(f"{index}.mkv")[shot.frames[0]].to_ndarray(format="rgb48le") / 65535
        assert skimage.color.deltaE_ciede2000(*map(skimage.color.rgb2lab, (ours, theirs))).mean() < 0.7


@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
def test_blocks_change_as_their_pixels_do(warm, layout):
    pixels = np.array(PIL.Image.fromarray(warm).resize((642, 578)))
    results = []
    for by_blocks in (False, True):
        picture = Picture(av.VideoFrame.from_ndarray(pixels).reformat(format=layout), by_blocks=by_blocks)
        assert len(picture.image.pixels) == (289 if by_blocks else 578)
        results.append(rgb(picture.showing(uncast.correct(picture.image, WARM))))
    assert difference(*results).mean() < 0.6 and difference(results[1], pixels).mean() > 8


def test_a_region_is_where_it_is_shown(files):
    frame = np.rot90(decoded(files / "video/with-gps.mov")[0].to_ndarray(format="rgb24"), -1)
    region = (10, 400, 60, 100)  # Outside the frame as it is stored.
    light = find_shots(files / "video/with-gps.mov", Edit(region=region))[0].light
    assert uncast.angular_error(light, uncast.estimate(frame, region=region)) < 3

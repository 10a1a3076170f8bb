"""HLG, PQ and Dolby Vision clips."""

import re

import av
import colour
import numpy as np
import pytest
from clips import HLG, PQ, corrected, decoded, pan, rgb, tool, write_clip
from conftest import WARM

import uncast
from uncast.colour import curves, spaces
from uncast.core.edit import Edit
from uncast.io.containers import movie
from uncast.video.shots import find_shots

FROM_SRGB = np.linalg.inv(spaces.to_srgb(spaces.BT2020))
BOTH = pytest.mark.parametrize(("curve", "tags"), [(curves.HLG, HLG), (curves.PQ, PQ)], ids=["HLG", "PQ"])
DISPLAY = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
AV1_DISPLAY = "G(0.265,0.69)B(0.15,0.06)R(0.68,0.32)WP(0.3127,0.329)L(1000,0.005)"


def stored(linear, curve):
    return np.rint(curve.encode(linear).clip(0, 1) * 65535).astype(np.uint16)


def in_hdr(pixels, curve):
    """An SDR picture placed in HDR with its white at diffuse white (ITU-R BT.2408, display-light mapping)."""
    light = curves.SRGB.decode(pixels / 255) @ FROM_SRGB.T
    if curve == curves.HLG:
        luminance = light @ (spaces.LUMINANCE @ spaces.to_srgb(spaces.BT2020))
        light *= luminance.clip(1e-6)[..., None] ** (1 / curve.SYSTEM_GAMMA - 1)
    return stored(light, curve)


def light_of_clip(path, fractions, tags):
    """Coded by colour-science, since FFmpeg's scaler would put 16-bit white at 943 of the 10-bit codes, not at 940."""
    weights = colour.WEIGHTS_YCBCR["ITU-R BT.2020" if tags else "ITU-R BT.709"]
    codes = colour.RGB_to_YCbCr(fractions, weights, out_bits=10, out_legal=True, out_int=True)
    frame = av.VideoFrame(codes.shape[1], codes.shape[0], "yuv444p10le")
    for plane, values in zip(frame.planes, np.moveaxis(codes, 2, 0), strict=True):
        np.frombuffer(plane, np.uint16).reshape(plane.height, -1)[:, : plane.width] = values
    with av.open(path, "w") as file:
        layout = {"width": frame.width, "height": frame.height, "pix_fmt": frame.format.name}
        stream = file.add_stream("ffv1", 25, **layout, **{"colorspace": 1, "color_range": 1} | tags)
        file.mux(stream.encode(frame) + stream.encode())
    return find_shots(path, Edit())[0].light.in_space()


@BOTH
def test_a_scene_has_the_same_light_in_sdr_and_hdr(warm, tmp_path, curve, tags):
    scene = warm[::2, ::2]
    sdr = light_of_clip(tmp_path / "sdr.mkv", scene / 255, {})
    hdr = light_of_clip(tmp_path / "hdr.mkv", in_hdr(scene, curve) / 65535, tags)
    assert uncast.angular_error(sdr, hdr) < 1


@BOTH
def test_greys_become_neutral_and_highlights_are_not_clipped(tmp_path, curve, tags):
    levels = np.array([0.05, 0.2, 1, 1.5, 2.2])  # Diffuse white is 1.
    ramp = np.repeat(levels, 16)[None, :, None] * np.ones((16, 1, 1)) * (FROM_SRGB @ WARM)
    source = write_clip(tmp_path / "a.mkv", [stored(ramp, curve)], "ffv1", "yuv420p10le", **tags)
    assert corrected(source, tmp_path / "b.mkv", Edit(light=uncast.Illuminant(WARM, to_srgb=np.eye(3)))) == []
    (frame,) = decoded(tmp_path / "b.mkv")
    greys = curve.decode(rgb(frame)[8, 8::16] / 255)
    assert (frame.format.name, frame.color_trc, frame.color_primaries) == ("yuv420p10le", tags["color_trc"], 9)
    assert uncast.angular_error(greys, np.ones(3)).max() < 2
    assert greys[:, 1] == pytest.approx(levels * (spaces.LUMINANCE @ WARM), rel=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx265", {"x265-params": f"master-display={DISPLAY}:max-cll=900,300:log-level=none"}),
        ("a.mts", "libx265", {"x265-params": f"master-display={DISPLAY}:max-cll=900,300:log-level=none"}),
        ("a.mts", "libx264", {"x264-params": f"mastering-display={DISPLAY}:cll=900,300"}),
        ("a.mkv", "libsvtav1", {"svtav1-params": f"mastering-display={AV1_DISPLAY}:content-light=900,300"}),
    ],
)
def test_the_mastering_display_and_light_levels_are_kept(warm, tmp_path, name, codec, options):
    frames = [in_hdr(frame[:64, :64], curves.PQ) for frame in pan(warm, 3)]
    source = write_clip(tmp_path / name, frames, codec, "yuv420p10le", options, **PQ)
    assert corrected(source, tmp_path / f"out-{name}") == []
    old, new = (decoded(path)[0] for path in (source, tmp_path / f"out-{name}"))
    for kind in ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"):
        assert bytes(new.side_data[kind]) == bytes(old.side_data[kind])


def dolby_clip(path, picture, profile, compatibility):
    """An HLG clip with the boxes of an iPhone's: Dolby Vision's record and the ambient viewing environment."""
    frames = [in_hdr(frame[:64, :64], curves.HLG) for frame in pan(picture, 3)]
    write_clip(path, frames, "libx265", "yuv420p10le", {"x265-params": "log-level=none"}, **HLG)
    record = bytes([1, 0, profile << 1, 4 << 3 | 0b101, compatibility << 4]).ljust(24, b"\0")
    with path.open("r+b") as file:
        index, last = movie.read_index(file), list(movie.spans(file))[-1]
        descriptions = index.at("trak/mdia/minf/stbl/stsd")
        (entry,) = movie.boxes(descriptions.body[8:])
        entry.children = [movie.Box(b"dvvC", record), movie.Box(b"amve", bytes.fromhex("002fe9a03d134042"))]
        descriptions.body = descriptions.body[:8] + bytes(entry)
        file.seek(last.start)
        file.write(bytes(index))
    return path


def described(path):
    with av.open(path) as file:
        return set(file.streams.video[0].codec_context.coded_side_data)


@pytest.mark.parametrize("name", ["b.mov", "b.mp4"])
def test_dolby_vision_keeps_its_hlg_picture_and_its_layer_only_while_that_holds(warm, tmp_path, name):
    source = dolby_clip(tmp_path / "a.mov", warm, profile=8, compatibility=4)
    assert corrected(source, tmp_path / name) == ["the Dolby Vision layer"]
    assert described(tmp_path / name) == described(source) - {"dovi_conf"} == {"ambient_viewing_environment"}
    assert decoded(tmp_path / name)[0].color_trc == HLG["color_trc"]
    assert corrected(source, tmp_path / name, Edit(strength=0)) == []
    assert "dovi_conf" in described(tmp_path / name)


def test_dolby_vision_without_an_ordinary_picture_is_refused(warm, tmp_path):
    source = dolby_clip(tmp_path / "a.mov", warm, profile=5, compatibility=0)
    with pytest.raises(uncast.UncastError, match=r"a\.mov: Dolby Vision with no HLG"):
        corrected(source, tmp_path / "b.mov")


def test_hdr10_plus_is_named_and_taken_off_every_frame(warm, tmp_path):
    # SMPTE ST 2094-40 for one window: 400 nits, the scene's maxima and mean, no percentiles and no curve.
    fields = [(1, 2), (400, 27), (0, 1), *[(9000, 17)] * 4, (0, 4), (0, 10), (0, 3), (0, 5)]
    body = int("".join(f"{value:0{width}b}" for value, width in fields), 2).to_bytes(15)
    message = bytes.fromhex("b5003c00010401") + body
    unit = bytes.fromhex("000000014e0104") + bytes([len(message)]) + message.replace(b"\0\0", b"\0\0\3") + b"\x80"
    frames = [in_hdr(frame[:64, :64], curves.PQ) for frame in pan(warm, 3)]
    options = {"x265-params": "log-level=none:bframes=0"}
    stream = write_clip(tmp_path / "a.hevc", frames, "libx265", "yuv420p10le", options, **PQ)
    stream.write_bytes(re.sub(rb"\0?\0\0\x01[\x02\x26\x28]\x01", lambda start: unit + start[0], stream.read_bytes()))
    tool("ffmpeg", "-i", stream, "-c", "copy", source := tmp_path / "a.mp4")
    assert all("DYNAMIC_HDR_PLUS" in frame.side_data for frame in decoded(source))
    assert corrected(source, tmp_path / "b.mp4") == ["the HDR10+ layer"]
    assert ["DYNAMIC_HDR_PLUS" in frame.side_data for frame in decoded(tmp_path / "b.mp4")] == [False] * 3

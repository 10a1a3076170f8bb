"""HEIC and AVIF."""

import io
import shutil
import struct
import subprocess
from dataclasses import replace

import av
import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.ImageSequence
import PIL.JpegImagePlugin
import pillow_heif
import pytest
from conftest import WARM, difference, require, scene
from still_files import corrected, encoded, left_out, rewritten

import uncast
from uncast.io import save
from uncast.io.containers import boxes, movie, tracks
from uncast.io.containers.items import Container


@pytest.mark.parametrize("name", ["heic/iphone_15_pro.heic", "avif/seine_sdr_gainmap_srgb.avif"])
def test_heif_gain_maps_survive(name, files, tmp_path):
    corrected(files / name, tmp_path / name)
    old, new = (Container.parse((folder / name).read_bytes()) for folder in (files, tmp_path))
    picture = {old.primary, *old.items[old.primary].references.get(b"dimg", ())}
    others = [
        n for n, item in old.items.items() if n not in picture and not item.references.keys() & {b"thmb", b"cdsc"}
    ]
    assert any(old.items[n].kind in (b"hvc1", b"av01") for n in others)
    assert all(new.items[n] == old.items[n] for n in others)


def test_ten_bit_avif_stays_ten_bit(tmp_path):
    pixels = (scene() * 1023).astype(np.uint16)
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(pixels, 95, bitspersample=10, speed=10))
    fixed, after = corrected(tmp_path / "a.avif", tmp_path / "b.avif"), uncast.read(tmp_path / "b.avif")
    assert after.white == 1023 and difference(after.pixels, fixed.pixels).mean() < 12


def test_a_motion_photo_keeps_its_video(shared, tmp_path):
    source = shared / "faults/motion.heic"
    assert left_out(source, tmp_path / "out.heic") == "the correction of the motion photo's video"
    assert boxes.parse((tmp_path / "out.heic").read_bytes())[-1] == boxes.parse(source.read_bytes())[-1]
    assert left_out(source, tmp_path / "out.jpg") == "the motion photo's video"
    assert b"MotionPhoto" not in uncast.read(tmp_path / "out.jpg").metadata.xmp


def test_samsungs_pointer_to_the_video_moves_with_it(warm):
    still = encoded(warm[:96, :96], "heic", quality=20)
    pointer = b"MotionPhoto_Datampv2" + struct.pack(">II", len(still) + 8, 5)
    data, _ = rewritten(still + boxes.packed([(b"mpvd", b"video"), (b"sefd", pointer)]))
    at, size = struct.unpack(">II", data[-8:])
    assert at != len(still) + 8 and data[at : at + size] == b"video"


@pytest.mark.parametrize("kind", ["heic", "avif"])
@pytest.mark.parametrize("shape", [(1, 1, 3), (17, 33, 3), (65, 131, 4), (70, 70, 1)])
@pytest.mark.parametrize("white", [255, 1023])
def test_any_size_goes_round_twice(kind, shape, white):
    ramp = np.linspace(0.3, 0.6, shape[1])[:, None] * np.ones(shape) * white
    samples = ramp.astype(np.uint8 if white == 255 else np.uint16)
    alpha, pixels = (samples[..., 3], samples[..., :3]) if shape[2] == 4 else (None, samples)
    image = uncast.Image(pixels[..., 0] if shape[2] == 1 else pixels, white=white, alpha=alpha)
    back = uncast.read(encoded(uncast.read(encoded(image, kind)), kind))
    assert (back.white, back.is_grey, back.alpha is None) == (white, image.is_grey, alpha is None)
    assert back.pixels.shape == image.pixels.shape and difference(back.pixels, image.pixels).max() < 0.02 * white


def test_lossless_files_stay_lossless(warm):
    pixels, heic = warm[:64, :64].copy(), io.BytesIO()
    pillow_heif.encode("RGB", (64, 64), pixels.tobytes(), heic, quality=-1, chroma=444, matrix_coefficients=0)
    for data in (imagecodecs.avif_encode(pixels, speed=10), heic.getvalue()):
        assert np.array_equal(uncast.read(rewritten(data)[0]).pixels, uncast.correct(pixels, WARM))


def test_a_crop_names_the_gain_map_that_it_loses(files, tmp_path):
    image = uncast.read(files / "avif/seine_sdr_gainmap_srgb.avif")
    assert "the gain map or depth map" in save(replace(image, pixels=image.pixels[:64, :64]), tmp_path / "a.avif")
    assert uncast.read(tmp_path / "a.avif").pixels.shape == (64, 64, 3)


def sound(data):
    with av.open(io.BytesIO(data)) as file:
        return [(bytes(packet), packet.pts * packet.time_base) for packet in file.demux(audio=0) if packet.size]


def test_an_animation_keeps_its_sound(warm, tmp_path):
    require(shutil.which("ffmpeg"), "ffmpeg")
    frames = [PIL.Image.fromarray(warm[:64, start : start + 64]) for start in (0, 100, 200)]
    frames[0].save(silent := tmp_path / "silent.avif", save_all=True, append_images=frames[1:], duration=200)
    tone = ["-f", "lavfi", "-i", "sine=d=0.6", "-movie_timescale", "600"]
    subprocess.run(["ffmpeg", "-v", "error", *tone, tmp_path / "tone.m4a"], check=True)
    tone = (tmp_path / "tone.m4a").read_bytes()
    (track,) = movie.read_index(io.BytesIO(tone)).all(b"trak")
    chunks = [tone[start:end] for start, end in zip(*movie.chunks(track.at(movie.TABLES)), strict=True)]
    beside = tracks.Movie(1000, others=(tracks.Track(track, chunks, 600),))
    (source := tmp_path / "a.avif").write_bytes(tracks.completed(silent.read_bytes(), beside, 2))
    data, names = rewritten(source.read_bytes())
    assert names == "" and sound(data) == sound(tone) != []
    assert uncast.read(data).metadata.timing.loops == 2 and PIL.Image.open(io.BytesIO(data)).n_frames == 3
    assert left_out(source, tmp_path / "a.webp") == "the sound"

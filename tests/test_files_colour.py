"""What a file's numbers mean: profiles, HDR curves, and floats above 1."""

import struct
from dataclasses import replace

import av
import numpy as np
import pillow_heif
import pytest
import tifffile
from conftest import WARM, difference, scene
from still_files import SUFFIXES, corrected, encoded

import uncast
from uncast.colour import curves, spaces
from uncast.core.image import Metadata
from uncast.io import save
from uncast.io.metadata import profiles


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_one_scene_in_three_spaces_gets_one_light(suffix, warm, tmp_path):
    linear, lights = curves.SRGB.decode(warm / 255), []
    for fields in ({}, {"matrix": spaces.to_srgb(spaces.DISPLAY_P3)}, profiles.ADOBE_RGB):
        image = uncast.Image(warm, **fields)
        pixels = image.levels.encode((linear @ np.linalg.inv(image.to_srgb).T).clip(0, 1), warm.dtype)
        uncast.write(replace(image, pixels=pixels), path := tmp_path / f"{len(lights)}{suffix}")
        assert np.allclose(uncast.read(path).to_srgb, image.to_srgb, atol=2e-3)
        lights.append(uncast.estimate(path))
        assert uncast.correct(path).metadata.icc == uncast.read(path).metadata.icc
    assert max(uncast.angular_error(light, lights[0]) for light in lights) < 1


def test_wide_colours_stay_wide():
    green = uncast.Image(np.array([[[10, 230, 60]]], np.uint8), matrix=spaces.to_srgb(spaces.DISPLAY_P3))
    fixed = uncast.correct(green, [1.02, 1, 0.98])
    assert (fixed.matrix @ fixed.levels.decode(fixed.pixels)[0, 0]).min() < -0.1


def test_real_colour_marks(files):
    for name, primaries in {
        "camera-jpeg/Olympus_PEN_E-P3.jpg": spaces.ADOBE_RGB,
        "camera-jpeg/Canon_EOS_7D.jpg": spaces.ADOBE_RGB,
        "jpeg-variants/apple_gainmap_new.jpg": spaces.DISPLAY_P3,
        "camera-jpeg/paris_exif_xmp_icc.jpg": spaces.BT709,
    }.items():
        assert np.allclose(uncast.read(files / name).to_srgb, spaces.to_srgb(primaries), atol=3e-3), name
    assert uncast.read(files / "pngsuite/g25n2c08.png").levels.curve.gamma == pytest.approx(0.4)


BT2020 = spaces.to_srgb(spaces.BT2020)
MASTERING = struct.pack(">8H2I", 8500, 39850, 6550, 2300, 35400, 14600, 15635, 16450, 10_000_000, 50)


def hdr(curve):
    """A 10-bit picture of `scene`, with a highlight at three times white."""
    linear = scene() * WARM.astype(np.float32) * 0.8
    linear[:16, :16] = 3
    pixels = np.rint(curve.encode(linear @ np.linalg.inv(BT2020).T) * 1023).astype(np.uint16)
    metadata = Metadata(light_levels=(609, 100), mastering=MASTERING)
    return uncast.Image(pixels, white=1023, curve=curve, matrix=BT2020, metadata=metadata)


@pytest.mark.parametrize("suffix", [".avif", ".heic", ".png", ".jxl"])
@pytest.mark.parametrize(("curve", "transfer"), [(curves.PQ, 16), (curves.HLG, 18)])
def test_hdr_comes_back_as_it_came(suffix, curve, transfer, tmp_path):
    save(hdr(curve), source := tmp_path / f"a{suffix}")
    fixed = corrected(source, target := tmp_path / f"b{suffix}")
    before, after = uncast.read(source), uncast.read(target)
    assert after.space == before.space == hdr(curve).space and after.levels == before.levels
    assert after.levels.white == (65535 if suffix == ".png" else 1023)
    assert difference(after.pixels, fixed.pixels).mean() < 0.01 * after.levels.white
    assert after.levels.decode(after.pixels)[2:14, 2:14].mean() > 2.5
    if suffix != ".jxl":
        assert (after.metadata.light_levels, after.metadata.mastering) == ((609, 100), MASTERING)
    if suffix == ".heic":
        info = pillow_heif.open_heif(target).info
        assert info["nclx_profile"]["transfer_characteristics"] == transfer
        assert info["content_light_level"]["max_content_light_level"] == 609
    elif suffix != ".jxl":
        with av.open(target) as file:
            frame = next(file.decode(video=0))
        assert (frame.color_primaries, frame.color_trc) == (9, transfer)


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".tif", ".bmp"])
def test_hdr_is_tone_mapped_for_other_formats(suffix, tmp_path):
    assert "tone-mapped" in " ".join(save(hdr(curves.PQ), tmp_path / f"a{suffix}"))
    after = uncast.read(tmp_path / f"a{suffix}")
    linear = after.levels.decode(after.pixels)
    assert after.space == spaces.ColourSpace() and not after.metadata.icc
    assert difference(linear, scene() * WARM * 0.8)[24:].mean() < 0.015 and linear[2:14, 2:14].min() > 0.8


def test_a_real_hdr_photo_converts_to_the_look_of_its_sdr_twin(files):
    shown = uncast.read(encoded(uncast.read(files / "avif/seine_hdr_rec2020.avif"), "jpeg")).pixels
    assert difference(shown, uncast.read(files / "avif/seine_sdr_gainmap_srgb.avif").pixels).mean() < 20


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_floats_above_one_keep_their_exposure(suffix, tmp_path):
    linear = scene()
    linear[:4, :4] = 2.5
    tifffile.imwrite(tmp_path / "a.tif", linear, photometric="rgb")
    names = save(uncast.read(tmp_path / "a.tif"), tmp_path / f"b{suffix}")
    after = uncast.read(tmp_path / f"b{suffix}")
    assert after.levels.decode(after.pixels)[8:].mean() == pytest.approx(linear[8:].mean(), rel=0.02)
    assert after.space.is_hdr == (suffix in (".tif", ".jxl")) != ("tone-mapped" in " ".join(names))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_linear_grey_keeps_its_brightness(suffix, files):
    image = uncast.read(files / "pngsuite/basn0g16.png")
    back = uncast.read(encoded(image, suffix))
    assert image.space.curve == curves.LINEAR
    assert difference(back.levels.decode(back.pixels), image.levels.decode(image.pixels)).mean() < 0.01


def test_a_gif_is_converted_to_srgb():
    image = uncast.Image(np.full((4, 4, 3), (180, 120, 60), np.uint8), matrix=spaces.to_srgb(spaces.DISPLAY_P3))
    wanted = image.levels.decode(image.pixels) @ image.matrix.T
    assert difference(uncast.read(encoded(image, "gif")).pixels, curves.SRGB.encode(wanted) * 255).max() < 1

"""A RAW's light, look and description."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from conftest import difference, scene, shared_files
from dngs import DAYLIGHT, DAYLIGHT_MATRIX, FROM_SRGB, TUNGSTEN_MATRIX, block, dng, flat, mosaic, ratios

import uncast
from uncast.colour import temperature
from uncast.colour.camera import ToneCurve
from uncast.colour.spaces import LUMINANCE, SRGB_TO_XYZ
from uncast.io.formats.raw.dng import Code

TWO_MATRICES = {
    Code.COLOR_MATRIX_1: ratios(TUNGSTEN_MATRIX),
    Code.CALIBRATION_ILLUMINANT_1: ("H", 1, 17),
    Code.COLOR_MATRIX_2: ratios(DAYLIGHT_MATRIX),
    Code.CALIBRATION_ILLUMINANT_2: ("H", 1, 21),
}


@pytest.mark.parametrize(("kelvin", "tint"), [(2300, 0), (2850, 0), (4000, -20), (5500, 10), (9000, 30)])
def test_both_matrices_are_interpolated_by_the_light(kelvin, tint):
    share = np.clip((1 / kelvin - 1 / 6500) / (1 / 2850 - 1 / 6500), 0, 1)
    matrix = share * TUNGSTEN_MATRIX + (1 - share) * DAYLIGHT_MATRIX
    light = matrix @ SRGB_TO_XYZ @ temperature.light_at(kelvin, tint)
    image = uncast.read(dng(mosaic(flat(light=light / light.max())), TWO_MATRICES))
    found = uncast.estimate(image, "grey-world")
    assert (found.kelvin, found.tint) == (pytest.approx(kelvin, rel=0.003), pytest.approx(tint, abs=0.3))
    assert np.ptp(uncast.correct(image, uncast.Illuminant.from_kelvin(kelvin, tint)).pixels / 257) < 0.5


def test_a_balance_given_as_a_chromaticity():
    tags = TWO_MATRICES | {Code.AS_SHOT_NEUTRAL: None, Code.AS_SHOT_WHITE_XY: ratios([0.4476, 0.4074], "2I")}
    assert uncast.estimate(uncast.read(dng(flat(), tags)), "as-shot").kelvin == pytest.approx(2856, abs=10)


def test_none_keeps_the_cameras_balance():
    image = uncast.read(dng(mosaic(scene() @ FROM_SRGB.T)))
    assert difference(uncast.correct(image, "none").pixels, uncast.correct(image, "as-shot").pixels).max() <= 1


@pytest.fixture(scope="module")
def garden():
    """Linear sRGB in large patches of many tones and colours."""
    rng = np.random.default_rng(0)
    patches = 2 ** rng.uniform(-6, -1, (8, 8, 1)) * rng.uniform(0.6, 1.3, (8, 8, 3))
    return patches.repeat(16, axis=0).repeat(24, axis=1)


def developed(garden, preview):
    preview = None if preview is None else np.rint(preview * 255).astype(np.uint8)
    return uncast.correct(uncast.read(dng(garden @ FROM_SRGB.T, preview=preview)), "as-shot").pixels / 65535


def test_the_look_of_the_embedded_preview_is_matched(garden):
    luminance = (garden @ LUMINANCE)[..., None]
    vivid = luminance + 1.3 * (garden - luminance)
    jpeg = np.sin(np.minimum(vivid * 1.5, 1) ** 0.6 * np.pi / 2)  # Not of our family of curves.
    assert difference(developed(garden, None), jpeg).mean() > 8 / 255
    assert difference(developed(garden, jpeg), jpeg).mean() < 2 / 255


def test_a_previews_cast_or_lack_of_colour_is_not_copied(garden):
    garden = garden.copy()
    garden[:16, :24] = 0.1
    plain = developed(garden, None)
    for scene_shown in (garden * [1.3, 1, 0.7], np.dstack([garden @ LUMINANCE] * 3)):
        picture = developed(garden, ToneCurve().encode(scene_shown))
        assert np.ptp(picture[8, 8]) < 0.5 / 255
        assert difference(picture, plain).mean() < 4 / 255


def test_a_preview_of_something_else_is_ignored(garden):
    plain = developed(garden, None)
    for preview in (plain[::-1], plain[:, :100] ** 2, np.full_like(plain, 0.5)):
        assert np.array_equal(developed(garden, preview), plain)


@pytest.mark.parametrize("exposure", [-1, 0, 2])
def test_the_tone_curve_rises_from_black_to_white(exposure):
    curve, stored = replace(ToneCurve(), exposure=exposure), np.linspace(0, 1, 101)
    assert np.allclose(curve.encode(curve.decode(stored)), stored, atol=1e-4)


@pytest.mark.parametrize("suffix", [".tif", ".jpg"])
def test_ratings_keywords_and_rights_are_carried(suffix, tmp_path, exiftool):
    (source := tmp_path / "a.dng").write_bytes(dng(mosaic(flat()), {Code.PRIVATE_DATA: block(b"Maker\0notes")}))
    given = ["-XMP:Rating=5", "-XMP:Subject=Æ<&", "-XMP:Rights=CC0", "-IPTC:Keywords=garden", "-EXIF:Artist=Me"]
    about_the_raw = ["-XMP-crs:Exposure2012=1", "-XMP-tiff:Orientation#=6"]
    subprocess.run(["exiftool", "-q", "-m", "-overwrite_original", *given, *about_the_raw, source], check=True)
    with pytest.warns(UserWarning, match="develop settings, the maker notes"):
        uncast.write(uncast.correct(source, "as-shot"), result := tmp_path / f"a{suffix}")
    tags = exiftool(result)
    names = "XMP-xmp:Rating", "XMP-dc:Subject", "XMP-dc:Rights", "IPTC:Keywords", "IFD0:Artist"
    assert [tags[name] for name in names] == [5, "Æ<&", "CC0", "garden", "Me"]
    assert not [name for name in tags if name.startswith(("XMP-crs", "XMP-tiff"))]


def test_a_camera_file_is_cropped_and_keeps_its_exif(files, tmp_path, exiftool):
    source = files / "raw/RAW_CANON_G2.CRW"
    image, light = uncast.read(source), uncast.estimate(source)
    assert np.array_equal(light.rgb, uncast.estimate(image).rgb)
    assert np.allclose(uncast.estimate(image, "as-shot").gains, np.array([1902, 1051, 1434]) / 1051)
    assert uncast.angular_error(light, uncast.estimate(image, "as-shot")) < 7
    with pytest.warns(UserWarning, match="maker notes"):
        uncast.write(uncast.correct(image, "as-shot"), tmp_path / "out.tif")
    pixels, tags = tifffile.imread(tmp_path / "out.tif"), exiftool(tmp_path / "out.tif")
    assert (pixels.dtype, pixels.shape) == (np.uint16, (1704, 2272, 3)) and 0.3 < pixels.mean() / 65535 < 0.65
    assert (tags["ExifIFD:ISO"], tags["ExifIFD:DateTimeOriginal"]) == (100, "2002:09:08 11:32:38")
    assert tags["IFD0:Model"] == "Canon PowerShot G2"


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("name", shared_files("raw/*"))
def test_odd_raw_files(name, files, tmp_path, exiftool):
    image = uncast.read(files / name)
    uncast.write(uncast.correct(image), tmp_path / "out.jpg")
    assert uncast.read(tmp_path / "out.jpg").pixels.shape == image.pixels.shape
    assert exiftool(tmp_path / "out.jpg")["ExifIFD:FNumber"] > 1


def test_a_black_raw_keeps_the_cameras_balance():
    assert uncast.angular_error(uncast.estimate(uncast.read(dng(mosaic(flat(0))))).rgb, DAYLIGHT) < 1e-2


def test_a_bogus_as_shot_balance_is_not_used(files):
    with pytest.raises(uncast.UncastError, match="usable white balance"):
        uncast.estimate(files / "raw/RAW_KODAK_DC50.KDC", "as-shot")

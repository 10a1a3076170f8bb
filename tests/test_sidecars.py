"""Sidecars, proved by rendering in the editors themselves where they can be run."""

import json
import os
import shutil
import subprocess
from xml.dom import minidom

import numpy as np
import PIL.Image
import pytest
import tifffile
from conftest import difference, require
from dngs import DAYLIGHT_MATRIX, FROM_SRGB, TUNGSTEN_MATRIX, dng, flat, mosaic, ratios

import uncast
from uncast.colour import temperature
from uncast.io.formats.raw.dng import Code
from uncast.io.metadata import sidecar

SHAPE = 256, 256  # RawTherapee refuses much smaller RAW files.
TWO_MATRICES = {
    Code.COLOR_MATRIX_1: ratios(TUNGSTEN_MATRIX),
    Code.CALIBRATION_ILLUMINANT_1: ("H", 1, 17),
    Code.COLOR_MATRIX_2: ratios(DAYLIGHT_MATRIX),
    Code.CALIBRATION_ILLUMINANT_2: ("H", 1, 21),
}


def grey_wall(folder, kelvin=3000, tint=15):
    """A RAW whose camera was wrongly set to daylight."""
    light = FROM_SRGB @ temperature.light_at(kelvin, tint)
    (path := folder / "wall.dng").write_bytes(dng(mosaic(flat(0.12, light, SHAPE)), TWO_MATRICES))
    return path


@pytest.fixture(scope="module")
def render(tmp_path_factory):
    """The mean 8-bit colour of a photo as an editor exports it, with the sidecar that it finds by itself."""
    home = tmp_path_factory.mktemp("editors")
    folders = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(home))

    def rendered(editor, photo, workflow="modern"):
        require(shutil.which(f"{editor}-cli"), f"{editor}-cli")
        (result := photo.with_name("export.tif")).unlink(missing_ok=True)
        darktable = [photo, result, "--core", "--conf", f"plugins/darkroom/chromatic-adaptation={workflow}"]
        darktable += ["--disable-opencl", "--conf", "plugins/imageio/format/tiff/bpp=8"]
        rawtherapee = ["-q", "-s", "-t", "-b8", "-o", result, "-c", photo]
        command = [f"{editor}-cli", *(darktable if editor == "darktable" else rawtherapee)]
        subprocess.run(command, env=os.environ | folders, check=True, capture_output=True, timeout=120)
        return tifffile.imread(result)[20:-20, 20:-20].mean(axis=(0, 1))

    return rendered


def assert_grey(colour):
    assert np.ptp(colour) <= 2 and 40 < colour[1] < 220, colour


@pytest.mark.parametrize("editor", ["darktable", "rawtherapee"])
@pytest.mark.parametrize(("kelvin", "tint"), [(2700, 15), (4200, -25), (11000, 20)])
def test_a_grey_in_a_raw_comes_out_neutral(editor, kelvin, tint, tmp_path, render):
    raw = grey_wall(tmp_path, kelvin, tint)
    uncast.save_sidecar(raw, uncast.estimate(raw, "grey-world"), editor)
    assert_grey(render(editor, raw))


@pytest.mark.parametrize("editor", ["darktable", "rawtherapee"])
def test_a_grey_in_a_finished_photo_comes_out_neutral(editor, tmp_path, render):
    PIL.Image.new("RGB", SHAPE, (150, 120, 90)).save(photo := tmp_path / "wall.jpg")
    uncast.save_sidecar(photo, uncast.estimate(photo, region=(0, 0, 50, 50)), editor)
    assert_grey(render(editor, photo))


@pytest.mark.parametrize("editor", ["darktable", "rawtherapee"])
def test_warmth_reaches_the_editor(editor, tmp_path, render):
    raw = grey_wall(tmp_path)
    uncast.save_sidecar(raw, uncast.estimate(raw, "grey-world"), editor, warmth=40)
    red, green, blue = render(editor, raw)
    assert red > green + 3 > blue + 6


def test_darktables_own_history_is_kept(tmp_path, render, exiftool):
    raw = grey_wall(tmp_path)
    assert np.ptp(render("darktable", raw)) > 30
    path = sidecar.path_for(raw, "darktable")
    path.write_bytes(exiftool(tmp_path / "export.tif", "XMP"))  # Its default steps, with colour calibration on.

    def steps():
        items = minidom.parse(str(path)).getElementsByTagName("rdf:li")
        return [dict(item.attributes.items()) for item in items if item.hasAttribute("darktable:operation")]

    before, light = steps(), uncast.estimate(raw, "grey-world")
    assert "channelmixerrgb" in [step["darktable:operation"] for step in before]
    for _ in range(2):
        uncast.save_sidecar(raw, light, "darktable")
        assert steps()[:-2] == before
    assert_grey(render("darktable", raw))


def test_steps_that_were_undone_in_darktable_stay_undone(tmp_path):
    raw = grey_wall(tmp_path)
    (path := tmp_path / "wall.dng.xmp").write_text("""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:darktable="http://darktable.sf.net/"
 darktable:history_end="1" darktable:auto_presets_applied="1">
<darktable:masks_history><rdf:Seq><rdf:li darktable:mask_num="1"/></rdf:Seq></darktable:masks_history>
<darktable:history><rdf:Seq>
<rdf:li darktable:num="0" darktable:operation="exposure"/><rdf:li darktable:num="1" darktable:operation="retouch"/>
</rdf:Seq></darktable:history></rdf:Description></rdf:RDF></x:xmpmeta>""")
    uncast.save_sidecar(raw, uncast.estimate(raw, "as-shot"), "darktable")
    mask, *steps = minidom.parse(str(path)).getElementsByTagName("rdf:li")
    order = [(step.getAttribute("darktable:num"), step.getAttribute("darktable:operation")) for step in steps]
    assert order == [("0", "exposure"), ("1", "temperature"), ("2", "retouch")]
    assert mask.getAttribute("darktable:mask_num") == "2" and 'history_end="2"' in path.read_text()


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_rawtherapees_other_settings_are_kept(encoding, ending, tmp_path, render):
    raw = grey_wall(tmp_path)
    kept = ["# Mine", "[Exposure]", "Compensation=1", "", "[IPTC]", "Caption=Æ=[x];", "[White Balance]", "Later=1"]
    (path := tmp_path / "wall.dng.pp3").write_text("\n".join([*kept, "Green = 3", "Equal=1.2"]), encoding, None, ending)
    uncast.save_sidecar(raw, uncast.estimate(raw, "grey-world"), "rawtherapee")
    lines = path.read_bytes().decode().split(ending)
    assert [line for line in lines[:-1] if line in kept] == kept
    assert_grey(render("rawtherapee", raw))


def test_lightroom_gets_the_temperature_with_the_controls(tmp_path, exiftool):
    raw = grey_wall(tmp_path)

    def written(light, **controls):
        tags = exiftool(uncast.save_sidecar(raw, light, **controls))
        assert tags["XMP-crs:WhiteBalance"] == "Custom"
        return tags["XMP-crs:ColorTemperature"], int(tags["XMP-crs:Tint"])

    lamp, own = uncast.Illuminant.from_kelvin(2850, -12), uncast.estimate(raw, "as-shot")
    assert difference(written(lamp), (2850, -12)).max() <= 2
    assert written(lamp, strength=0)[0] == pytest.approx(own.kelvin, rel=0.002)
    assert 1e6 / written(lamp, warmth=30)[0] == pytest.approx(1e6 / 2850 - 30, abs=10)


def test_xmp_sidecars_are_updated_not_replaced(run, tmp_path, exiftool):
    raw, path = grey_wall(tmp_path), tmp_path / "wall.xmp"
    (light,) = json.loads(run("estimate", raw, "--xmp", "--json")[1])
    assert exiftool(path)["XMP-crs:ColorTemperature"] == pytest.approx(light["kelvin"], rel=0.002)
    edits = "-Rating=4", "-Title=Æ<&", "-XMP-crs:Tint=99", "-XMP-crs:Exposure2012=0.5"
    subprocess.run(["exiftool", "-q", "-overwrite_original", *edits, path], check=True)
    run("estimate", raw, "--xmp")
    tags = exiftool(path)
    assert (tags["XMP-xmp:Rating"], tags["XMP-dc:Title"], tags["XMP-crs:Exposure2012"]) == (4, "Æ<&", 0.5)
    assert abs(int(tags["XMP-crs:Tint"]) - light["tint"]) < 1


@pytest.mark.parametrize("editor", sidecar.EDITORS)
def test_a_file_that_is_no_sidecar_is_left_alone(editor, tmp_path):
    raw = grey_wall(tmp_path)
    (path := sidecar.path_for(raw, editor)).write_text("<broken")
    with pytest.raises(uncast.UncastError, match=f"{path.name}.*left as it is"):
        uncast.save_sidecar(raw, uncast.Illuminant.from_kelvin(3000), editor)
    assert path.read_text() == "<broken"


def test_what_an_editor_cannot_take_is_refused(photo, tmp_path):
    light = uncast.estimate(photo, "grey-world")
    with pytest.raises(uncast.UncastError, match=r"photo\.jpg: Lightroom reads no sidecar"):
        uncast.save_sidecar(photo, light)
    with pytest.raises(uncast.UncastError, match="not a map"):
        uncast.save_sidecar(photo, uncast.Illuminant(np.ones((2, 2, 3))), "darktable")
    with pytest.raises(uncast.UncastError, match="darktable"):
        uncast.save_sidecar(photo, light, "darktabel")
    assert list(tmp_path.iterdir()) == [photo]

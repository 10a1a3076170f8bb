"""Reading RAW: levels, geometry, opcodes and compressions."""

import io
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from conftest import difference, scene, shared_files
from dngs import DAYLIGHT, FROM_SRGB, LINEAR_RESPONSE_LIMIT, ORIENTATION, block, dng, flat, mosaic, opcode_list, ratios

import uncast
from uncast.core.image import upright
from uncast.core.preview import Preview
from uncast.io.containers.tags import C2PA
from uncast.io.formats.raw.dng import Code


def shown(source, method="as-shot"):
    """As 8-bit values."""
    return uncast.correct(uncast.read(source), method).pixels / 257


def sensor_values(data):
    return uncast.read(data).pixels / 65535


def sky(top):
    """A grey wall under a sky that brightens past `top`, where the sensor clips."""
    sensor = flat(shape=(128, 192))
    sensor[:64] = np.linspace(0.2, 3, 192)[:, None] * DAYLIGHT
    return mosaic(sensor).clip(0, top)


@pytest.mark.parametrize(
    ("top", "tags"), [(1, {}), (1, {LINEAR_RESPONSE_LIMIT: ratios(0.85, "2I")}), (0.8, {}), (0.65, {})]
)
def test_blown_highlights_are_white_and_left_out_of_the_estimate(top, tags):
    data = dng(sky(top), tags, black=2048)
    picture = shown(data)
    assert picture[8:56, -12:].min() > 254
    assert np.ptp(picture[8:56, 4:], axis=2).max() < 2
    assert not Preview.of(uncast.read(data)).mask[8:56, -12:].any()


def test_highlights_do_not_change_the_exposure():
    walls = [shown(dng(sky(top)))[100, 100] for top in (0.5, 0.7, 0.76, 0.9, 1)]
    assert np.ptp(walls) < 0.5


def test_a_bright_noisy_wall_is_not_taken_for_clipping():
    wall = mosaic(flat(0.8, shape=(200, 300))) * np.random.default_rng(0).normal(1, 0.005, (200, 300))
    assert np.allclose(sensor_values(dng(wall)).mean(axis=(0, 1)), 0.8 * DAYLIGHT, atol=1e-3)


@pytest.mark.parametrize("stops", [-1, 0.35, 3])
def test_baseline_exposure(stops):
    brightened = dng(mosaic(flat(0.2 / 2**stops)), {Code.BASELINE_EXPOSURE: ratios(stops)})
    assert difference(shown(brightened), shown(dng(mosaic(flat(0.2))))).max() < 0.5


def test_gain_maps_undo_lens_shading_in_each_colour():
    down, across = np.meshgrid((np.arange(64) + 0.5) / 64, (np.arange(96) + 0.5) / 96, indexing="ij")
    slopes = np.array([1.5, 1.0, 0.5])
    shaded = flat() / (1 + (down + across / 2)[..., None] * slopes)
    maps = []
    for top, left, colour in ((0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 2)):
        corners = 1 + np.array([0, 0.5, 1, 1.5]) * slopes[colour]
        maps.append((9, struct.pack(">10I4dI4f", top, left, 64, 96, 0, 1, 2, 2, 2, 2, 1, 1, 0, 0, 1, *corners)))
    assert difference(sensor_values(dng(mosaic(shaded), {Code.OPCODE_LIST_2: opcode_list(*maps)})), flat()).max() < 1e-3


def test_radial_vignetting_is_undone():
    down, across = np.ogrid[-31.5:32, -47.5:48]
    shaded = flat() / (1 + 0.8 * (down**2 + across**2) / (32**2 + 48**2))[..., None]
    vignette = opcode_list((3, struct.pack(">7d", 0.8, 0, 0, 0, 0, 0.5, 0.5)))
    assert difference(sensor_values(dng(shaded, {Code.OPCODE_LIST_3: vignette})), flat()).max() < 1e-3


def test_opcodes_that_are_passed_over_are_named_and_damaged_ones_refused():
    warp = opcode_list((1, bytes(68)))
    assert uncast.read(dng(flat(), {Code.OPCODE_LIST_3: warp})).metadata.lost == ("the lens distortion correction",)
    for damaged in (opcode_list((9, bytes(20))), (7, 8, b"\xff" * 8)):
        with pytest.raises(uncast.UncastError, match="damaged"):
            uncast.read(dng(flat(), {Code.OPCODE_LIST_2: damaged}))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_default_crop_in_every_orientation(orientation):
    sensor = scene(64, 96)
    tags = {
        ORIENTATION: ("H", 1, orientation),
        Code.ACTIVE_AREA: ("H", 4, (2, 4, 62, 96)),
        Code.DEFAULT_CROP_ORIGIN: ("H", 2, (12, 3)),
        Code.DEFAULT_CROP_SIZE: ("H", 2, (80, 50)),
    }
    assert difference(sensor_values(dng(sensor, tags)), upright(sensor[5:55, 16:], orientation)).max() < 1e-4


@pytest.mark.parametrize("preview", [None, np.zeros((8, 8, 3), np.uint8)])
@pytest.mark.parametrize("is_mosaic", [False, True])
def test_jpeg_xl(is_mosaic, preview):
    sensor = mosaic(scene(64, 96)) if is_mosaic else scene(64, 96)
    packed = dng(sensor, preview=preview, compression=52546, compressionargs={"lossless": True}, tile=(48, 48))
    assert np.array_equal(sensor_values(packed), sensor_values(dng(sensor)))


def test_jpeg_xl_with_interleaved_colours_and_a_polynomial():
    samples = mosaic(scene(64, 96))
    blocks = np.block([[samples[::2, ::2], samples[::2, 1::2]], [samples[1::2, ::2], samples[1::2, 1::2]]])
    tags = {
        Code.ROW_INTERLEAVE_FACTOR: ("H", 1, 2),
        Code.COLUMN_INTERLEAVE_FACTOR: ("H", 1, 2),
        Code.OPCODE_LIST_2: opcode_list((8, struct.pack(">9I3d", 0, 0, 64, 96, 0, 1, 1, 1, 2, 0, 0, 1))),
    }
    packed = dng(np.sqrt(blocks), tags, compression=52546, compressionargs={"lossless": True})
    assert difference(sensor_values(packed), sensor_values(dng(samples))).mean() < 2e-4


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "predictor": 3}, {"compression": 52546}])
@pytest.mark.parametrize("brightest", [1, 3, 1000])
def test_floats_keep_their_exposure_whatever_their_brightest(options, brightest):
    sensor = flat()
    sensor[:8] = brightest
    picture = shown(dng(sensor, black=0, white=1, samples=sensor.astype(np.float16), **options))
    assert difference(picture[32:], shown(dng(flat()))[32:]).max() < 0.5 and picture[:4].min() > 254


def test_a_monochrome_sensor_is_developed_too():
    image = uncast.read(dng(np.full((64, 96, 1), 0.2), {Code.COLOR_MATRIX_1: None, Code.AS_SHOT_NEUTRAL: None}))
    assert image.is_grey and difference(uncast.correct(image).pixels / 257, shown(dng(flat(0.2)))).max() < 0.5


def test_bytes_and_file_objects(tmp_path):
    (path := tmp_path / "a.dng").write_bytes(data := dng(mosaic(scene() @ FROM_SRGB.T)))
    for source in (data, io.BytesIO(data)):
        assert np.array_equal(uncast.read(source).pixels, uncast.read(path).pixels)


def test_the_faulty_files(shared):
    def picture(name):
        return shown(shared / "faults" / f"{name}.dng")

    assert picture("black_and_white_levels")[20, 300].min() > 254
    assert np.median(picture("highlight_70")) == pytest.approx(np.median(picture("highlight_76")), abs=0.5)
    assert difference(picture("baseline_exposure")[128, 128], picture("plain")[128, 128]).max() < 0.5
    assert difference(picture("gainmap")[16, 16], picture("gainmap")[128, 128]).max() < 2
    assert picture("jpegxl").shape == (400, 600, 3)


@pytest.mark.parametrize("name", shared_files("raw/*"))
@pytest.mark.parametrize("share", [0.3, 0.7])
def test_cut_off_files_are_refused_in_our_words_alone(name, share, files, tmp_path, capfd):
    whole = (files / name).read_bytes()
    (cut := tmp_path / name.replace("raw/", "cut-")).write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(uncast.UncastError, match=cut.name):
        uncast.read(cut)
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_read_after_its_parent(tmp_path):
    (path := tmp_path / "a.dng").write_bytes(dng(mosaic(scene())))
    script = """import os, signal, sys, uncast
uncast.read(sys.argv[1])
if not os.fork():
    signal.alarm(20)
    uncast.read(sys.argv[1])
    os._exit(0)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))"""
    subprocess.run([sys.executable, "-c", script, path], env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True)


def test_a_signature_is_named():
    signed = dng(mosaic(flat()), {C2PA: block(b"manifest")})
    assert uncast.read(signed).metadata.lost == ("the C2PA signature, which no longer holds",)

import shutil
import subprocess

import colour
import numpy as np
import pytest
from conftest import WARM, require

import uncast
from uncast.colour import spaces
from uncast.colour.camera import Camera
from uncast.colour.curves import HLG, PQ
from uncast.colour.tone_mapping import as_srgb
from uncast.core.metrics import delta_e, lab
from uncast.io import cube

BT2020 = spaces.to_srgb(spaces.BT2020)


def through_ffmpeg(pixels, folder):
    require(shutil.which("ffmpeg"), "ffmpeg")
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24" if pixels.dtype == np.uint8 else "rgb48le"]
    size = f"{pixels.shape[1]}x{len(pixels)}"
    command = ["ffmpeg", "-v", "error", *raw, "-s", size, "-i", "-", "-vf", "lut3d=look.cube", *raw, "-"]
    output = subprocess.run(command, input=pixels.tobytes(), cwd=folder, capture_output=True, check=True).stdout
    return np.frombuffer(output, pixels.dtype).reshape(pixels.shape)


@pytest.mark.parametrize(
    ("dtype", "space", "options"),
    [
        (np.uint8, {}, {}),
        (np.uint8, {}, {"kelvin": 2800, "strength": 0.8, "warmth": 15}),
        (np.uint16, {"matrix": spaces.to_srgb(spaces.DISPLAY_P3)}, {"light": WARM}),
        (np.uint16, {"encoding": "linear"}, {"light": WARM}),
        (np.uint16, {"curve": HLG, "matrix": BT2020}, {"light": WARM}),
        (np.uint16, {"curve": PQ, "matrix": BT2020}, {"light": WARM}),
    ],
    ids=["auto", "controls", "p3", "linear", "hlg", "pq"],
)
def test_ffmpeg_with_the_cube_does_what_correct_does(warm, tmp_path, dtype, space, options):
    image = uncast.Image(warm[::2, ::2].astype(dtype) * dtype(np.iinfo(dtype).max // 255), **space)
    uncast.save_cube(image, tmp_path / "look.cube", **options)
    results = image.pixels, uncast.correct(image, **options).pixels, through_ffmpeg(image.pixels, tmp_path)
    before, ours, theirs = (lab(as_srgb(image.levels.decode(pixels), image.space)) for pixels in results)
    assert delta_e(ours, theirs).mean() < 0.7 < 3 < delta_e(ours, before).mean()


def test_another_reader_takes_it_and_we_know_our_own(warm, tmp_path):
    uncast.save_cube(warm, tmp_path / "look.cube", "none")
    lut = colour.read_LUT(str(tmp_path / "look.cube"))
    assert np.allclose(lut.table, colour.LUT3D.linear_table(33), atol=1e-6)
    (tmp_path / "theirs.cube").write_text("LUT_3D_SIZE 2\n")
    assert cube.is_ours(tmp_path / "look.cube") and not cube.is_ours(tmp_path / "theirs.cube")


def test_what_cannot_be_a_cube_says_so(warm, tmp_path):
    with pytest.raises(uncast.UncastError, match="a map of the light"):
        uncast.save_cube(warm, tmp_path / "look.cube", "grey-world", local=True)
    with pytest.raises(uncast.UncastError, match="sidecar"):
        uncast.save_cube(uncast.Image(warm, "raw", camera=Camera()), tmp_path / "look.cube", WARM)
    assert not list(tmp_path.iterdir())

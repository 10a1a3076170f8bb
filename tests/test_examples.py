import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
from clips import write_clip
from conftest import difference

import uncast
from uncast.core.preview import resized
from uncast.estimators.shipped import model_path


def example(name, *arguments):
    script = Path(__file__).parents[1] / "examples" / name
    return np.array(subprocess.check_output([sys.executable, script, *arguments]).split(), float)


def test_dataloader(photo, tmp_path):
    (tmp_path / "people").mkdir()
    fixed = uncast.correct(photo.rename(tmp_path / "people/a.jpg"))
    assert difference(example("dataloader.py", tmp_path) * 255, fixed.pixels.mean((0, 1))).max() < 3


def test_capture(warm, balanced, tmp_path):
    example("capture.py", write_clip(tmp_path / "a.mp4", [warm] * 3), tmp_path / "last.png")
    assert difference(PIL.Image.open(tmp_path / "last.png"), balanced).mean() < 0.6 * difference(warm, balanced).mean()


def test_plain_onnx_feeds_the_network_as_uncast_does(photo):
    model = uncast.Model(model_path("auto-photo"))
    ours = model.run(resized(uncast.Preview.of(uncast.read(photo)).pixels, *model.card.size))["light"][0, 0]
    assert uncast.angular_error(example("plain_onnx.py", model_path("auto-photo"), photo), ours) < 0.2

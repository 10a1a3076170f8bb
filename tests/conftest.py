import getpass
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import skimage.data

import uncast
from uncast import cli

SHARED = Path(__file__).parents[2] / "shared"
WARM = np.array([1.3, 1.0, 0.55])
# Each test has a cache folder of its own, but they share compiled kernels.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir(), f"uncast-test-kernels-{getpass.getuser()}")))


def require(present, what):
    """Skip without something that CI must have."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


def shared_files(*patterns):
    """For parametrising. Without the folder, one placeholder lets the `shared` fixture skip or fail."""
    found = [str(path.relative_to(SHARED / "files")) for p in patterns for path in sorted(SHARED.glob(f"files/{p}"))]
    return found or ["missing"]


def scene(height=96, width=128, seed=0):
    """Linear patches that are grey on average, with shading and nothing clipped."""
    rng = np.random.default_rng(seed)
    patches = rng.uniform(0.1, 0.5, (12, 16, 1)) * rng.uniform(0.75, 1.25, (12, 16, 3))
    pixels = patches[np.arange(height) * 12 // height][:, np.arange(width) * 16 // width]
    return (pixels * rng.uniform(0.8, 1, (height, width, 1))).astype(np.float32)


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float))


def write_dataset(folder, count=12, seed=0):
    """A folder with labels.csv, of 16-bit sensor images under random lights."""
    rng = np.random.default_rng(seed)
    lines = ["file,r,g,b,camera,fold"]
    for index in range(count):
        light = np.array([0.5, 1, 0.6]) * np.exp(rng.normal(0, 0.2) * np.array([1, 0, -1]))
        pixels = (scene(48, 64, seed + index) * light * 65535).astype(np.uint16)
        uncast.write(uncast.Image(pixels, "raw"), folder / "images" / f"{index}.png")
        lines.append(f"images/{index}.png,{light[0]:.5f},1,{light[2]:.5f},cam{index % 2},{index % 3 + 1}")
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), SHARED)
    return SHARED


@pytest.fixture(scope="session")
def files(shared):
    return shared / "files"


@pytest.fixture(scope="session")
def balanced():
    """A well-balanced public-domain portrait."""
    return skimage.data.astronaut()


@pytest.fixture(scope="session")
def warm(balanced):
    return uncast.correct(balanced, 1 / WARM)


@pytest.fixture
def photo(tmp_path, warm):
    path = tmp_path / "photo.jpg"
    PIL.Image.fromarray(warm[::2, ::2]).save(path, quality=90)
    return path


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "set")


@pytest.fixture
def run(capsys):
    """Runs the command in this process, and gives its status, stdout and stderr."""

    def call(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def exiftool():
    """Gives a file's tags by group and name or, for `binary`, one tag's bytes."""
    require(shutil.which("exiftool"), "exiftool")

    def tags(path, binary=None):
        options = ["-b", f"-{binary}"] if binary else ["-j", "-a", "-G1", "-n", "-e", "-u"]
        output = subprocess.run(["exiftool", *options, path], capture_output=True, check=True).stdout
        return output if binary else json.loads(output)[0]

    return tags

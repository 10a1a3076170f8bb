"""Test pictures of any size, and ways to time work, for the benchmarks."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import PIL.Image
import skimage.data
import tifffile

import uncast

UNCAST = Path(sys.executable).with_name("uncast")
compileall.compile_dir(Path(uncast.__file__).parent, quiet=2)  # As pip does. Without it, each start may take longer.


def enlarged(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    return np.array(PIL.Image.fromarray(pixels).resize((width, height), PIL.Image.Resampling.BILINEAR))


def with_grain(pixels: np.ndarray, grain: np.ndarray) -> np.ndarray:
    return np.minimum(pixels, 255 - grain) + grain


def photo(height: int, width: int, name: str = "astronaut") -> np.ndarray:
    """A real photo with a warm cast, enlarged, and with grain so that it compresses like one from a camera."""
    pixels = enlarged(uncast.correct(getattr(skimage.data, name)(), [0.8, 1, 1.6]), height, width)
    grain = np.random.default_rng(0).integers(0, 7, (height, width), np.uint8)
    return with_grain(pixels, grain[..., None])


def clip(path: Path, count: int, noise: int = 6) -> Path:
    """A 1080p pan, with fresh sensor noise in each frame unless `noise` is 0."""
    rng = np.random.default_rng(0)
    wide = photo(1080, 1920 + 4 * 60, "coffee")
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 30, {"crf": "20", "preset": "veryfast"}, width=1920, height=1080)
        for step in range(count):
            left = 4 * abs(step % 120 - 60)
            grain = enlarged(rng.integers(0, 2 * noise + 1, (540, 960, 3), np.uint8), 1080, 1920)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(with_grain(wide[:, left : left + 1920], grain))))
        file.mux(stream.encode())
    return path


def dng(path: Path, height: int, width: int) -> Path:
    """An uncompressed 14-bit Bayer DNG of `photo`."""
    linear = photo(height, width, "coffee").astype(np.float32) ** 2 * np.float32([0.1, 0.22, 0.14])
    mosaic = linear[..., 1].astype(np.uint16)
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    matrix = [part for value in (70, -8, -10, -44, 122, 25, -10, 20, 58) for part in (value, 100)]
    tags = [
        (33421, "H", 2, (2, 2)),  # CFARepeatPatternDim
        (33422, "B", 4, (0, 1, 1, 2)),  # CFAPattern
        (50706, "B", 4, (1, 4, 0, 0)),  # DNGVersion
        (50717, "H", 1, 16383),  # WhiteLevel
        (50721, "2i", 9, matrix),  # ColorMatrix1
        (50728, "2I", 3, (45, 100, 1, 1, 64, 100)),  # AsShotNeutral
    ]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=tags)
    return path


def copies(source: Path, folder: Path, count: int) -> Path:
    folder.mkdir()
    for index in range(count):
        os.link(source, folder / f"{index}{source.suffix}")
    return folder


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return seconds


def command(*words: object) -> Callable[[], float]:
    return timed(lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True))


@contextmanager
def opencv(python: str, pixels: np.ndarray, folder: Path) -> Iterator[Callable[[], float]]:
    """Times one call of LearningBasedWB. `python` belongs to a venv with opencv-contrib-python-headless."""
    np.save(folder / "pixels.npy", pixels)
    words = [python, Path(__file__).with_name("peer.py"), "array", folder / "pixels.npy"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as peer:

        def seconds() -> float:
            peer.stdin.write("\n")
            return float(peer.stdout.readline())

        yield seconds


def in_turn(*sides: Callable[[], float], rounds: int = 9) -> list[float]:
    """Each side's median time. With more than one round, a first one warms the caches."""
    times = [[side() for side in sides] for _ in range(rounds + (rounds > 1))]
    return [statistics.median(column) for column in zip(*times[-rounds:], strict=True)]


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{1 if seconds < 0.02 else 0}f} ms"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: object) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


COMPARISON = "Work", "uncast", "Against", "Its time", "Our speed"
"""The header for `compared`."""


def compared(work: str, other: str, ours: float, theirs: float) -> None:
    row(work, shown(ours), other, shown(theirs), f"{theirs / ours:.2f}x")

"""Measure the command's peak memory, and print a Markdown table.

Usage: python benchmarks/memory.py [loader]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from material import UNCAST, clip, copies, dng, header, photo, row, shown

import uncast

PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def time_and_memory(*words):
    start = time.perf_counter()
    kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK, UNCAST, *words]))
    return shown(time.perf_counter() - start), f"{kilobytes * 1024 / 1e6:.0f} MB"


def correcting(folder):
    def measure(work, source, pixel_bytes=0, *options):
        words = "correct", source, "-o", folder / "out", "--overwrite", *options
        row(work, *time_and_memory(*words), f"{3 * pixel_bytes / 1e6 + 300:.0f} MB" if pixel_bytes else "")

    (folder / "out").mkdir()
    raw, small = dng(folder / "a.dng", 4000, 6000), folder / "small.jpg"
    uncast.write(uncast.Image(photo(3000, 4000)), folder / "a.jpg")
    for source in (folder / "a.jpg", raw, clip(folder / "a.mp4", 3)):  # Compiling has a peak of its own, once.
        time_and_memory("correct", source, "-o", folder / "out")
    header("`uncast correct`", "Time", "Peak memory", "3x the pixels + 300 MB")
    for name, size in (("24 MP", (4000, 6000)), ("96 MP", (8000, 12000))):
        pixels = photo(*size, "chelsea")
        for kind, suffix in (("JPEG", "jpg"), ("PNG", "png"), ("16-bit TIFF", "tif")):
            image = uncast.Image(pixels * np.uint16(257) if "16" in kind else pixels)
            uncast.write(image, source := folder / f"{name}.{suffix}")
            measure(f"{name} {kind}", source, image.pixels.nbytes)
        measure(f"{name} JPEG, `--local`", folder / f"{name}.jpg", pixels.nbytes, "--local")
    measure("24 MP DNG to 16-bit TIFF", raw, 4000 * 6000 * 6)
    uncast.write(uncast.Image(photo(64, 64)), small)
    for count in (100, 3000):
        measure(f"{count} small JPEGs, the largest process", copies(small, folder / str(count), count))
    for count in (60, 240):
        measure(f"{count} frames of 1080p", clip(folder / f"{count}.mp4", count, noise=0))


def loader(folder):
    """Memory for 100,000 training images. They are links to a few files, and take about 10 GB of disk."""
    for index in range(4):
        uncast.write(uncast.Image(photo(128, 128, "chelsea")), folder / f"{index}.jpg")
        copies(folder / f"{index}.jpg", folder / f"set{index}", 25_000)
    header("Training", "Time", "Peak memory")
    words = "train", "teacher:steps=200", f"{folder}:layout=balanced", "--holdout", "0", "-o", folder / "m.onnx"
    row("Reading 100,000 images, and 200 steps", *time_and_memory(*words))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["XDG_CACHE_HOME"] = temporary
        (loader if sys.argv[1:] == ["loader"] else correcting)(Path(temporary))

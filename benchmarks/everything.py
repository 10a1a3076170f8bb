"""Time the rest of what users call, and measure peak memory. Prints Markdown.

Usage: python benchmarks/everything.py [methods | files | memory | cluster | loader]...
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from material import UNCAST, clip, command, in_turn, photo, shown, timed

import uncast
from uncast.estimators.registry import METHODS

SIZES = {"224 px": (224, 224), "2.4 MP": (1265, 1897), "24 MP": (4000, 6000)}
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def median(work, rounds=3):
    return shown(in_turn(timed(work), rounds=rounds)[0])


def copies(source, folder, count):
    folder.mkdir()
    for index in range(count):
        os.link(source, folder / f"{index}{source.suffix}")
    return folder


def time_and_memory(*words):
    start = time.perf_counter()
    kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK, UNCAST, *words]))
    return shown(time.perf_counter() - start), f"{kilobytes * 1024 / 1e6:.0f} MB"


def methods(folder):
    photos = [photo(*size, "chelsea") for size in SIZES.values()]
    header("`estimate`", *SIZES)
    for method, local in [*((name, None) for name in METHODS if name not in ("as-shot", "none")), ("auto", True)]:
        calls = (partial(uncast.estimate, pixels, method, encoding="raw", local=local) for pixels in photos)
        row(f"`{method}`" + ", local" * bool(local), *map(median, calls))


def files(folder):
    header("`uncast correct`, whole process", "0.3 MP", "12 MP")
    for name in ("JPEG.jpg", "PNG.png", "16-bit PNG.png", "16-bit TIFF.tif", "WebP.webp", "AVIF.avif", "HEIC.heic"):
        times = []
        for size in ((480, 640), (3000, 4000)):
            pixels = photo(*size, "chelsea")
            uncast.write(uncast.Image(pixels * np.uint16(257) if "16" in name else pixels), folder / name)
            times.append(shown(command(UNCAST, "correct", folder / name, "-o", folder / f"out {name}")()))
        row(Path(name).stem, *times)


def memory(folder):
    def measure(work, source, limit=""):
        row(work, *time_and_memory("correct", source, "-o", folder / f"out {source.name}"), limit)

    uncast.write(uncast.Image(photo(*SIZES["24 MP"])), folder / "first.jpg")
    uncast.write(uncast.Image(photo(*SIZES["24 MP"]) * np.uint16(257)), folder / "first.tif")
    time_and_memory("correct", *folder.glob("first.*"), "-o", folder / "compiled")
    header("`uncast correct`", "Time", "Peak memory", "3x the pixels + 300 MB")
    for name, size in (("24 MP", SIZES["24 MP"]), ("240 MP", (12650, 18973))):
        pixels = photo(*size, "chelsea")
        for kind, suffix in (("JPEG", "jpg"), ("PNG", "png"), ("16-bit TIFF", "tif")):
            image = uncast.Image(pixels * np.uint16(257) if "16" in kind else pixels)
            uncast.write(image, source := folder / f"{name}.{suffix}")
            measure(f"{name} {kind}", source, f"{3 * image.pixels.nbytes / 1e6 + 300:.0f} MB")
    uncast.write(uncast.Image(photo(64, 64)), folder / "tiny.jpg")
    for count in (100, 10_000):
        measure(f"{count} small JPEGs", copies(folder / "tiny.jpg", folder / str(count), count))
    for count in (90, 360):
        measure(f"{count} frames of 1080p", clip(folder / f"{count}.mp4", count))


def cluster(folder):
    import psutil
    from distributed import Client

    header("Cluster, two workers on loopback", "Time")
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        folder / "s",
    ]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        psutil.Popen([sys.executable, "-m", "dask", *role, *common], stderr=subprocess.DEVNULL) for role in roles
    ]
    try:
        with Client(scheduler_file=folder / "s") as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        uncast.write(uncast.Image(photo(64, 64)), folder / "a.jpg")
        used = []
        for count in (100, 2100):
            before = sum(processes[0].cpu_times()[:2]), sum(os.times()[2:4])
            source = copies(folder / "a.jpg", folder / str(count), count)
            command(UNCAST, "correct", source, "-o", folder / f"out{count}", "--cluster", address)()
            used.append(np.subtract((sum(processes[0].cpu_times()[:2]), sum(os.times()[2:4])), before))
        for name, seconds in zip(("scheduler", "command"), (used[1] - used[0]) / 2000, strict=True):
            row(f"The {name}'s CPU time for each task", shown(seconds))
    finally:
        for process in processes:
            process.kill()


def loader(folder):
    """Memory for 100,000 training images. They are links to a few files, and take about 10 GB of disk."""
    for index in range(4):
        uncast.write(uncast.Image(photo(128, 128, "chelsea")), folder / f"{index}.jpg")
        copies(folder / f"{index}.jpg", folder / f"set{index}", 25_000)
    header("Training", "Time", "Peak memory")
    words = "train", "teacher:steps=200", f"{folder}:layout=balanced", "--holdout", "0", "-o", folder / "m.onnx"
    row("Reading 100,000 images, and 200 steps", *time_and_memory(*words))


if __name__ == "__main__":
    for part in (methods, files, memory, cluster, loader):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as temporary:
                os.environ["XDG_CACHE_HOME"] = temporary
                part(Path(temporary))

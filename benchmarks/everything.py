"""Time the rest of what users call, and measure peak memory. Prints Markdown.

Usage: python benchmarks/everything.py [arrays | files | folders | memory | viewer | cluster | training]...
"""

import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from material import UNCAST, clip, command, in_turn, photo, shown, timed

import uncast
from uncast.colour import spaces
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


def arrays(folder):
    photos = [photo(*size, "chelsea") for size in SIZES.values()]
    header("`estimate`", *SIZES)
    for method, local in [*((name, None) for name in METHODS if name not in ("as-shot", "none")), ("auto", True)]:
        calls = (partial(uncast.estimate, pixels, method, encoding="raw", local=local) for pixels in photos)
        row(f"`{method}`" + ", local" * bool(local), *map(median, calls))
    header("`correct`", *SIZES)
    kinds = {
        "8-bit": uncast.Image,
        "8-bit, channels reversed": lambda pixels: uncast.Image(pixels[..., ::-1]),
        "8-bit, transposed": lambda pixels: uncast.Image(pixels.swapaxes(0, 1)),
        "8-bit Display P3": lambda pixels: uncast.Image(pixels, matrix=spaces.to_srgb(spaces.DISPLAY_P3)),
        "16-bit sensor RGB": lambda pixels: uncast.Image(pixels * np.uint16(257), "raw"),
        "float32 linear": lambda pixels: uncast.Image(pixels / np.float32(255), "linear"),
        "float32 sRGB": lambda pixels: uncast.Image(pixels / np.float32(255)),
    }
    for name, make in kinds.items():
        row(name, *(median(partial(uncast.correct, make(pixels))) for pixels in photos))


def files(folder):
    header("`uncast correct`, whole process", "0.3 MP", "12 MP")
    for name in ("JPEG.jpg", "PNG.png", "16-bit PNG.png", "16-bit TIFF.tif", "WebP.webp", "AVIF.avif", "HEIC.heic"):
        times = []
        for size in ((480, 640), (3000, 4000)):
            pixels = photo(*size, "chelsea")
            uncast.write(uncast.Image(pixels * np.uint16(257) if "16" in name else pixels), folder / name)
            times.append(shown(command(UNCAST, "correct", folder / name, "-o", folder / f"out {name}")()))
        row(Path(name).stem, *times)


def folders(folder):
    header("Folder, whole process", "`estimate`", "`correct`", "`correct` again")
    for name, count in (("224 px", 3000), ("24 MP", 20)):
        uncast.write(uncast.Image(photo(*SIZES[name], "chelsea")), folder / f"{name}.jpg")
        source = copies(folder / f"{name}.jpg", folder / name, count)
        correct = command(UNCAST, "correct", source, "-o", folder / f"out {name}")
        row(f"{count} JPEGs of {name}", *map(shown, (command(UNCAST, "estimate", source)(), correct(), correct())))


def memory(folder):
    def measure(work, source, limit=""):
        start = time.perf_counter()
        words = [sys.executable, "-c", PEAK, UNCAST, "correct", source, "-o", folder / f"out {source.name}"]
        peak = int(subprocess.check_output(words)) * 1024
        row(work, shown(time.perf_counter() - start), f"{peak / 1e6:.0f} MB", limit)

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


def viewer(folder):
    header("Viewer, on 2000 JPEGs of 24 MP", "Time")
    uncast.write(uncast.Image(photo(*SIZES["24 MP"], "chelsea")), folder / "a.jpg")
    words, start = (
        [UNCAST, "view", copies(folder / "a.jpg", folder / "album", 2000), "--no-browser"],
        time.perf_counter(),
    )
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        address = server.stdout.readline().strip()

        def get(path):
            return urllib.request.urlopen(address + path).read()

        get("album")
        row("From the command to the list of photos", shown(time.perf_counter() - start))
        row("Opening a photo", shown(timed(lambda: get("photos/0/after"))()))
        row("A slider's new picture", median(lambda: get("photos/0/after?strength=0.7"), 9))
        row("The same with mixed light", median(lambda: get("photos/0/after?strength=0.7&local=true"), 9))
        server.terminate()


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


def training(folder):
    from uncast import datasets
    from uncast.training import feed, loop, recipe, simulation, views

    header("Training", "Images a second", "Making a batch, as a share of a step")
    uncast.write(uncast.Image(photo(1359, 2041, "chelsea") * np.uint16(15), "raw"), folder / "a.png")
    source = copies(folder / "a.png", folder / "set", 30)
    (source / "labels.csv").write_text("file,r,g,b\n" + "".join(f"{i}.png,1,1,0.5\n" for i in range(30)))
    samples = datasets.load(source)
    for name in ("Loading 2.8 MP PNGs", "Loading them from the cache"):
        row(name, f"{30 / timed(lambda: feed.read(samples, recipe.Recipe(), lambda *_: None))():.0f}", "")
    for name in ("raw", "photo", "mem:start=mem", "googlenet:start=googlenet"):
        settings, ticks = replace(recipe.load(name), steps=12), []
        loop.train(settings, samples, None, lambda *_, ticks=ticks: ticks.append(time.perf_counter()))
        step = np.median(np.diff(ticks[-10:]))
        drawer = views.Views(samples, [views.Example.of(sample, settings) for sample in samples], settings)
        (making,) = in_turn(
            timed(lambda d=drawer, s=settings: simulation.simulate(d.batch(np.random.default_rng()), s))
        )
        row(f"`{name.partition(':')[0]}`", f"{settings.batch / step:.0f}", f"{making / step:.0%}")


if __name__ == "__main__":
    for part in (arrays, files, folders, memory, viewer, cluster, training):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as temporary:
                os.environ["XDG_CACHE_HOME"] = temporary
                part(Path(temporary))

"""How close a developed RAW comes to its camera's own JPEG, and how neutral a chart's greys come out.

Usage: python benchmarks/raw.py FILES, a folder with raw/, scenes/, and charts/ with its greys.csv
"""

import csv
import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import rawpy
from skimage.color import deltaE_ciede2000, rgb2lab

import uncast
from uncast.colour.camera import Camera, ToneCurve
from uncast.estimators.chart import NoChart
from uncast.io.formats.raw import description
from uncast.io.formats.raw.dng import Dng


def small_lab(picture: PIL.Image.Image) -> np.ndarray:
    return rgb2lab(np.asarray(picture.resize((96, 64), PIL.Image.Resampling.BOX)))


def distance_from_preview(path: Path, image: uncast.Image) -> float:
    thumbnail = rawpy.imread(str(path)).extract_thumb().data
    preview = PIL.Image.open(io.BytesIO(thumbnail)) if isinstance(thumbnail, bytes) else PIL.Image.fromarray(thumbnail)
    pixels = uncast.correct(image, "auto" if image.as_shot is None else "as-shot").pixels
    ours = PIL.Image.fromarray(np.rint(pixels / 257).astype(np.uint8))
    return float(deltaE_ciede2000(small_lab(ours), small_lab(preview)).mean())


def looks(folder: Path) -> None:
    print("| File | Default look | Matched |\n|---|---|---|")
    for path in sorted(folder.iterdir()):
        image, data = uncast.read(path), path.read_bytes()
        dng = Dng.of(data, description.first_directory(data))
        plain = replace(image, camera=Camera(image.camera.calibrations, ToneCurve(dng.exposure if dng else 0)))
        print(f"| {path.name} | {distance_from_preview(path, plain):.1f} | {distance_from_preview(path, image):.1f} |")


def chart_in(path: Path) -> uncast.Illuminant | None:
    try:
        return uncast.estimate(path, chart=True)
    except NoChart:
        return None


def charts(folder: Path) -> None:
    rows = list(csv.DictReader((folder / "greys.csv").read_text().splitlines()))
    lights = {path: chart_in(path) for path in folder.glob("*.jpg")}
    chromas: dict[str, list[np.ndarray]] = {"As taken": [], "One light": [], "Whole ramp": []}
    for path, light in lights.items():
        if light is None:
            continue
        images = uncast.read(path), uncast.correct(path, replace(light, greys=None)), uncast.correct(path, light)
        places = [(int(row["y"]), int(row["x"])) for row in rows if row["file"] == path.name]
        for values, image in zip(chromas.values(), images, strict=True):
            means = np.array([image.pixels[y - 2 : y + 3, x - 2 : x + 3].mean(axis=(0, 1)) for y, x in places])
            values.append(np.hypot(*rgb2lab(means / 255)[:, 1:].T))
    print(f"\nFound in {sum(light is not None for light in lights.values())} of {len(lights)} photos of a chart.")
    print("\n| Greys | Mean chroma | Worst photo | Worst spot |\n|---|---|---|---|")
    for name, values in chromas.items():
        print(f"| {name} | {np.mean(values):.1f} | {np.mean(values, axis=1).max():.1f} | {np.max(values):.1f} |")


if __name__ == "__main__":
    files = Path(sys.argv[1])
    looks(files / "raw")
    charts(files / "charts")
    scenes = list(files.glob("scenes/*/*"))
    print(f"\nFound in {sum(chart_in(path) is not None for path in scenes)} of {len(scenes)} photos without one.")

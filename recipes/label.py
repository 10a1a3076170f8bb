"""Label everyday photos with the casts that their cameras left, as a teacher model reads them.

Usage: python recipes/label.py TEACHER.onnx SURENESS FOLDER...
Writes a model-labelled labels.csv in each folder. A photo is called neutral unless its cast is SURENESS times the
error that the teacher expects, and is of a hue that lamps or shade give.
"""

import csv
import sys
from pathlib import Path

import numpy as np

import uncast
from uncast import datasets
from uncast.correction.rendering import light_to_working
from uncast.estimators.learned import HALF_SURE

TINT_DOUBT = 2.0
"""Green and magenta in a photo are seldom its light's, so they must be this much plainer than warm and cool."""


def label(light: uncast.Illuminant, sureness: float) -> np.ndarray:
    if not light.confidence:
        return np.ones(3)
    expected_error = HALF_SURE * np.sqrt(1 / light.confidence - 1)
    red, green, blue = np.log(light_to_working(light.rgb))
    warmth, tint = (red - blue) / np.sqrt(2), (2 * green - red - blue) / np.sqrt(6)
    cast = np.degrees(np.hypot(warmth, tint / TINT_DOUBT) / np.sqrt(3))
    return light.rgb if cast > sureness * expected_error else np.ones(3)


def main(teacher: str, sureness: str, *folders: str) -> None:
    model = uncast.Model(teacher)
    for folder in folders:
        samples = datasets.load(f"{folder}:layout=balanced")
        lights = [label(model(sample.preview(model.preview_size)), float(sureness)) for sample in samples]
        with Path(folder, "labels.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["file", "r", "g", "b", "fold"])
            for sample, light in zip(samples, lights, strict=True):
                table.writerow([sample.path.relative_to(folder), *light.round(4).clip(1e-4), sample.fold])
        print(f"{folder}: {sum(np.ptp(light) > 0 for light in lights)} of {len(lights)} have a cast")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Label everyday photos with the casts that their cameras left. Every label is model-labelled.

Usage: python recipes/label.py MORE TEACHER.onnx...
The teachers' mean gives each light. Whether it is a cast or the scene's own colour comes from verdicts.csv, for the
photos where the teachers see most. Any other photo has a cast only if its light is plainly warm: most of those that
read as cool are good photos of sky, shade or water.

Writes labels.csv in the `LABELLED` sets, doubtful.txt in the `FINE` ones, and a set `reviewed` of the plain verdicts.
"""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import uncast
from uncast import datasets
from uncast.correction.rendering import light_from_working, light_to_working
from uncast.estimators.learned import HALF_SURE

LABELLED = {"coco": 0.9, "faces": 0.7, "rooms": 0.7, "groceries": 1.2, "clothes": 1.2, "pets": 1.3}
"""For each set, how many times the teachers' expected error a cast must be."""
FINE = ("scenes", "food", "snapshots", "day-night")
TINT_DOUBT = 2.0
"""Green and magenta in a photo are seldom its light's, so they must be this much plainer than warmth."""


def read_light(teachers: Sequence[uncast.Model], sample: datasets.Sample) -> tuple[np.ndarray, float]:
    """The teachers' light, and how many times their expected error its warm cast is."""
    preview = sample.preview(256)
    lights = [teacher(preview) for teacher in teachers]
    confidence = np.mean([light.confidence for light in lights])
    if not confidence:
        return np.ones(3), 0
    log_light = np.mean([np.log(light_to_working(light.rgb)) for light in lights], axis=0)
    red, green, blue = log_light
    warmth, tint = (red - blue) / np.sqrt(2), (2 * green - red - blue) / np.sqrt(6)
    cast = np.degrees(np.hypot(warmth, tint / TINT_DOUBT) / np.sqrt(3)) * (warmth > 0)
    return light_from_working(np.exp(log_light)), cast / (HALF_SURE * np.sqrt(1 / confidence - 1))


def write(folder: Path, rows: list[tuple[datasets.Sample, np.ndarray]]) -> None:
    folder.mkdir(exist_ok=True)
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "r", "g", "b", "fold"])
        for sample, light in rows:
            table.writerow([sample.path.relative_to(folder, walk_up=True), *light.round(4).clip(1e-4), sample.fold])
    print(f"{folder}: {sum(np.ptp(light) > 0 for _, light in rows)} of {len(rows)} have a cast")


def main(more: Path, teachers: Sequence[uncast.Model]) -> None:
    with Path(__file__).with_name("verdicts.csv").open(newline="") as file:
        verdicts = {more / row["file"]: row["verdict"] for row in csv.DictReader(file)}
    reviewed = []
    for name in (*LABELLED, *FINE):
        rows, doubtful = [], []
        for sample in datasets.load(f"{more / name}:layout=balanced"):
            verdict, light = verdicts.get(sample.path), np.ones(3)
            if verdict == "cast" or (verdict is None and name in LABELLED):
                read, plainness = read_light(teachers, sample)
                light = read if verdict or plainness > LABELLED[name] else light
            if verdict != "unsure":
                rows.append((sample, light))
            if verdict in ("cast", "fine"):
                reviewed.append((sample, light))
            if verdict in ("cast", "unsure"):
                doubtful.append(f"{sample.path.name}\n")
        if name in LABELLED:
            write(more / name, rows)
        else:
            (more / name / "doubtful.txt").write_text("".join(doubtful))
    write(more / "reviewed", reviewed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [uncast.Model(path) for path in sys.argv[2:]])

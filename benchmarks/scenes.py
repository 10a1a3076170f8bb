"""How well photos are grouped into scenes and matched, and how the time grows.

Usage: python benchmarks/scenes.py framings PHOTOS | editors FOLDER | growth PHOTOS
PHOTOS is a folder of unrelated photos. FOLDER holds real shoots, and an edits.csv with each photo's `file`, the time
that it was `taken`, its camera's `shot_kelvin`, and the `warmth` in mireds that its editor added.
"""

import csv
import itertools
import sys
import time
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

import uncast
from uncast.shoot import looks, matching, scenes
from uncast.shoot.capture import Capture

FRAMINGS = 5
ANOTHER_LIGHT = 50
"""Mireds between the balances that an editor gave two photos."""


def look_at(image):
    return looks.look(image, uncast.estimate(image))


def pairs_within(labels):
    members = defaultdict(list)
    for index, label in enumerate(labels):
        members[label].append(index)
    return {pair for indices in members.values() for pair in itertools.combinations(indices, 2)}


def cropped_looks(folder):
    """Of random crops that hold a quarter to four fifths of each photo, shuffled; and which photo each is from."""
    rng, crops = np.random.default_rng(1), []
    for path in sorted(folder.rglob("*.jpg")):
        image = uncast.read(path)
        for share in rng.uniform(0.5, 0.9, FRAMINGS):
            size = (share * np.array(image.pixels.shape[:2])).astype(int)
            top, left = rng.integers(image.pixels.shape[:2] - size + 1)
            crop = replace(image, pixels=image.pixels[top : top + size[0], left : left + size[1]])
            crops.append((look_at(crop), path))
    return zip(*(crops[index] for index in rng.permutation(len(crops))), strict=True)


def framings(folder):
    seen, origins = cropped_looks(folder)
    numbers = scenes.group(seen)
    true, found = pairs_within(origins), pairs_within(numbers)
    print(
        f"{len(set(origins))} photos: {len(true & found)} of {len(true)} pairs joined, and {len(found - true)} wrongly"
    )
    for name, lights in (("alone", [look.light for look in seen]), ("consistent", matching.consistent(seen, numbers))):
        spreads = defaultdict(float)
        for one, other in true:
            spreads[origins[one]] = max(spreads[origins[one]], uncast.angular_error(lights[one], lights[other]))
        degrees = np.array(list(spreads.values()))
        print(f"{name}: all framings within 1° in {(degrees < 1).sum()}; mean spread {degrees.mean():.1f}°")


def editors(folder):
    with (folder / "edits.csv").open() as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["taken"])
    held_out = sorted({row["taken"][:10] for row in rows})[1::2]  # The other days serve to set limits.
    rows = [row for row in rows if row["taken"][:10] in held_out]
    seen = [look_at(uncast.read(folder / row["file"])) for row in rows]
    times = [datetime.fromisoformat(row["taken"]).replace(tzinfo=None).timestamp() for row in rows]
    timed = [replace(look, capture=Capture(taken)) for look, taken in zip(seen, times, strict=True)]
    warmths = np.array([float(row["warmth"]) for row in rows])
    balances = np.array([1e6 / float(row["shot_kelvin"]) for row in rows]) - warmths
    days = np.array([row["taken"][:10] for row in rows])
    print(f"{len(rows)} photos from {len(set(days))} days")
    for name, shoot in (("with times", timed), ("without", seen)):
        numbers = scenes.group(shoot)
        one, other = np.array(sorted(pairs_within(numbers))).T
        apart = np.mean(abs(balances[one] - balances[other]) > ANOTHER_LIGHT)
        print(f"{name}: {len(set(numbers))} scenes; of their pairs, {apart:.0%} are over {ANOTHER_LIGHT} mireds apart")
        print(f"  and {np.mean(days[one] != days[other]):.0%} are from different days")
        for way, lights in (("alone", [x.light for x in shoot]), ("consistent", matching.consistent(shoot, numbers))):
            errors = np.array([1e6 / 6504 - 1e6 / light.kelvin for light in lights]) - warmths
            print(f"  {way}: a pair's mismatch is {abs(errors[one] - errors[other]).mean():.1f} mireds", end="")
            print(f", and a photo is {abs(errors).mean():.1f} from its editor's choice")


def growth(folder):
    """Without times, which is the most work. Reading the photos is left out."""
    seen, _ = cropped_looks(folder)
    for count in (1000, 10_000):
        shoot, start = list(itertools.islice(itertools.cycle(seen), count)), time.process_time()
        matching.consistent(shoot, scenes.group(shoot))
        print(f"{count} photos: {(time.process_time() - start) / count * 1e3:.1f} ms of CPU time each", flush=True)


if __name__ == "__main__":
    {"framings": framings, "editors": editors, "growth": growth}[sys.argv[1]](Path(sys.argv[2]))

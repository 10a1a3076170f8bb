"""Measure what `auto` does to finished photos: what it mends, what it spoils, and how steady it is.

Usage: python benchmarks/photos.py SHARED GATHERED [choose] [MODEL.onnx]
With `choose` it reads only the halves that are set aside for choosing models and settings.
"""

import csv
import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
import prints

import uncast
from uncast import datasets
from uncast.colour.curves import SRGB
from uncast.core.metrics import delta_e, lab

SHARED, GATHERED = map(Path, sys.argv[1:3])
CHOOSING = "choose" in sys.argv
METHOD = next((word for word in sys.argv if word.endswith(".onnx")), "auto")


def opened(path: Path) -> np.ndarray:
    return np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(path)).convert("RGB"))


def thinned(photo: np.ndarray) -> np.ndarray:
    step = 1 + max(photo.shape) // 100
    return photo[::step, ::step]


def cielab(photo: np.ndarray) -> np.ndarray:
    return lab(SRGB.decode(photo / 255))


def chroma(colours: np.ndarray) -> np.ndarray:
    return np.hypot(colours[..., 1], colours[..., 2])


def difference(first: np.ndarray, second: np.ndarray) -> float:
    return float(delta_e(cielab(first), cielab(second)).mean())


def fixed(photo: np.ndarray) -> np.ndarray:
    """Thinned, after an estimate from the whole."""
    return uncast.correct(thinned(photo), uncast.estimate(photo, METHOD))


def moved(title: str, photos: Iterable[np.ndarray]) -> None:
    moves = [difference(fixed(photo), thinned(photo)) for photo in photos]
    print(f"{title} moved, ΔE2000: mean {np.mean(moves):.2f}, worst {max(moves):.1f} ({len(moves)} photos)")


def held_out(name: str) -> Iterator[np.ndarray]:
    samples = datasets.load(f"{GATHERED / name}:layout=balanced,folds={1 if CHOOSING else 2}")
    return (opened(sample.path) for sample in samples)


def good_photos() -> list[Path]:
    """From sources that no photo model trains on."""
    sources = ["nips17"] if CHOOSING else ["cid22", "clic2025"]
    return [path for name in sources for path in sorted((SHARED / "data/photos" / name).glob("*.jpg"))[:300]]


def editors() -> list[dict[str, str]]:
    """Every other day's shoots."""
    with (GATHERED / "editors/edits.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    days = sorted({row["taken"][:10] for row in rows})[0 if CHOOSING else 1 :: 2]
    return [row for row in rows if row["taken"][:10] in days]


def against_editors() -> None:
    ours, theirs, tinted = [], [], []
    for row in editors():
        photo = opened(GATHERED / "editors" / row["file"])
        light = uncast.estimate(photo, METHOD)
        ours.append(1e6 / 6504 - 1e6 / light.kelvin)
        theirs.append(float(row["warmth"]))
        before, after = cielab(thinned(photo)), cielab(uncast.correct(thinned(photo), light))
        was_pale = (before[..., 0] > 40) & (chroma(before) < 25)
        if np.mean(was_pale & (chroma(after) > chroma(before) + 20)) > 0.02:
            tinted.append(row["file"])
    share = np.abs(np.subtract(ours, theirs)).mean() / np.abs(theirs).mean()
    print(
        f"editors: distance {share:.3f} of untouched, slope {np.polyfit(theirs, ours, 1)[0]:.2f} ({len(ours)} photos)"
    )
    print(f"editors: pale things tinted in {len(tinted)}", *tinted)


def reframed(photo: np.ndarray) -> dict[str, np.ndarray]:
    picture, saved = PIL.Image.fromarray(photo), io.BytesIO()
    picture.save(saved, "JPEG", quality=80)
    height, width = photo.shape[:2]
    return {
        "a 5% crop": photo[height // 20 :, width // 20 :],
        "a re-save": np.asarray(PIL.Image.open(saved)),
        "a pale border": np.asarray(PIL.ImageOps.expand(picture, min(height, width) // 12, (238, 236, 230))),
        "black bars": np.asarray(PIL.ImageOps.expand(picture, (0, height // 6), 0)),
        "half the size": np.asarray(picture.reduce(2)),
    }


def steadiness(paths: list[Path]) -> None:
    changes: dict[str, list[float]] = {}
    for photo in map(opened, paths):
        result = fixed(photo)
        for name, variant in reframed(photo).items():
            other = uncast.correct(thinned(photo), uncast.estimate(variant, METHOD))
            changes.setdefault(name, []).append(difference(result, other))
    for name, values in changes.items():
        print(
            f"{name} changes the result by: mean {np.mean(values):.2f}, worst {max(values):.1f} ({len(paths)} photos)"
        )


def whites(paths: list[Path]) -> None:
    nearly_white = np.repeat(np.arange(235, 256, 5, dtype=np.uint8), 3).reshape(1, -1, 3)
    results = [uncast.correct(nearly_white, uncast.estimate(opened(path), METHOD)) for path in paths]
    print(f"spread of whites from 235 up, 90th percentile: {np.percentile(np.ptp(results, axis=-1), 90):.0f} codes")


def charts() -> None:
    left = []
    with (SHARED / "files/charts/greys.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for name in {row["file"] for row in rows}:
        result = uncast.correct(opened(SHARED / "files/charts" / name), METHOD)
        places = [(int(row["x"]), int(row["y"])) for row in rows if row["file"] == name]
        left += [chroma(cielab(result[y - 3 : y + 4, x - 3 : x + 4].mean((0, 1)))) for x, y in places]
    print(f"chroma left in the charts' greys: {np.mean(left):.2f}")


def stretched(photo: np.ndarray) -> np.ndarray:
    return thinned(np.asarray(PIL.ImageOps.autocontrast(PIL.Image.fromarray(photo), cutoff=0.5)))


def restored(title: str, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
    errors = [[difference(way(photo), thinned(truth)) for way in (thinned, stretched, fixed)] for photo, truth in pairs]
    print(title, "ΔE2000: untouched {:.2f}, stretched {:.2f}, auto {:.2f}".format(*np.mean(errors, axis=0)))


def main() -> None:
    rng, good = np.random.default_rng(0), good_photos()
    against_editors()
    moved("good photos", map(opened, good))
    moved("sunsets", held_out("sunsets"))
    moved("nature", held_out("nature"))
    some = [opened(path) for path in good[:120]]
    restored("faded prints,", ((prints.faded(photo, rng), photo) for photo in some))
    moved("sepia and matte looks", (look(photo, rng) for photo in some[:60] for look in (prints.sepia, prints.matte)))
    if CHOOSING:
        shot = [GATHERED / "editors" / row["file"] for row in editors()[::4]]
        steadiness(shot)
        whites(shot)
        return
    moved("one-colour frames", map(opened, sorted(SHARED.glob("files/scenes/dominant/*.jpg"))))
    steadiness([*sorted(SHARED.glob("files/scenes/*/*.jpg")), *sorted(SHARED.glob("files/camera-jpeg/*.jpg"))])
    whites(sorted(SHARED.glob("data/pairs/input/*")))
    charts()
    water = datasets.load(SHARED / "data/pairs-water")
    restored("under water,", ((opened(sample.path), opened(sample.reference)) for sample in water))


if __name__ == "__main__":
    main()

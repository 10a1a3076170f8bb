"""Datasets with a light for every pixel: MIMO and LSMI."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from uncast import io
from uncast.core.illuminant import Illuminant
from uncast.datasets.folder import Folder
from uncast.datasets.sample import Sample
from uncast.errors import naming
from uncast.io.formats import raw


def mimo(folder: Folder) -> Iterator[Sample]:
    """Beigpour et al. 2014. `camera` is the part, lab or realworld, and folds keep each scene together."""
    scenes: dict[str, int] = {}
    for truth in folder.matching(r".*\.png"):
        if truth.parent.name.lower() != "groundtruth":
            continue
        part = truth.parent.parent
        # The lab shows each scene under several pairs of lights, named like lion_b_r.
        scene = re.sub(r"(_[rbw]){2}$", "", truth.stem)
        yield Sample(
            part / "img" / truth.name,
            partial(_mimo_truth, truth, part / "masks" / truth.name),
            camera=part.name,
            scene=scene,
            fold=str(scenes.setdefault(scene, len(scenes)) % 3 + 1),
            levels={"encoding": "raw"},
        )


def _mimo_truth(truth: Path, mask: Path) -> Illuminant:
    lights = io.read(truth).pixels
    return Illuminant(lights, np.asarray(lights.any(axis=2) & io.read(mask).pixels.any(axis=2), np.float32))


def lsmi(folder: Folder) -> Iterator[Sample]:
    """Kim et al. 2021, after the authors' scripts: the half-size TIFFs, or the preprocessed `<camera>_512` sets."""
    for lights in folder.matching(r".*_illum\.npy"):
        name = lights.name.removesuffix("_illum.npy")
        place = name.rpartition("_")[0]
        mask = lights.with_name(f"{place}_mask.png")
        yield Sample(
            lights.with_name(f"{name}.tiff"),
            partial(_lsmi_truth, lights, None),
            camera=lights.parent.parent.name.partition("_")[0],
            scene=place,
            fold=lights.parent.name,
            levels={"encoding": "raw"},
            mask_file=mask if mask.exists() else None,
        )
    if folder.matching(r".*_illum\.npy"):
        return
    for meta in folder.all_named("meta.json"):
        yield from _lsmi_camera(meta)


def _lsmi_camera(meta: Path) -> Iterator[Sample]:
    camera = meta.parent
    with naming(camera, "meta.json or split.json is not as LSMI publishes it"):
        places = json.loads(meta.read_bytes())
        splits = json.loads((camera / "split.json").read_bytes())
        folds = {place: key.rpartition("_")[2] for key, names in splits.items() for place in names}
        files = Folder(camera)
        black, white = (128, 4095) if "sony" in camera.name.lower() else raw.levels(files.matching(r".*\.(dng|nef)")[0])
        for path in files.matching(r".*_1[23]*\.tiff"):
            place, _, digits = path.stem.rpartition("_")
            lights = np.array([places[place][f"Light{digit}"] for digit in digits])
            yield Sample(
                path,
                Illuminant(lights[0]) if len(lights) == 1 else partial(_lsmi_truth, path.with_suffix(".npy"), lights),
                camera=camera.name,
                scene=place,
                fold=folds.get(place, ""),
                levels={"encoding": "raw", "black": black, "white": white},
                hidden=[(np.array(corners) / 2).tolist() for corners in places[place]["MCCCoord"].values()],
            )


def _lsmi_truth(path: Path, lights: np.ndarray | None) -> Illuminant:
    """`path` holds the map itself, or a weight for each of `lights`. Unknown pixels are negative."""
    with naming(path, "not a NumPy array of lights or weights"):
        stored = np.load(path)
        known = (stored >= 0).all(axis=2) & stored.any(axis=2)
        mixed = stored if lights is None else stored @ lights
        return Illuminant(np.where(known[..., None], mixed, 0), known.astype(np.float32))

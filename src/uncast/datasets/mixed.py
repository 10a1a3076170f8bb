"""Datasets with a light for every pixel: MIMO and LSMI."""

import json
import re
from collections.abc import Callable, Iterator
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
    known = lights.any(axis=2) & io.read(mask).pixels.any(axis=2)
    return Illuminant(lights, np.asarray(known, np.float32))


def lsmi(folder: Folder) -> Iterator[Sample]:
    """Kim et al. 2021, after the authors' scripts: the half-size TIFFs, or the preprocessed `<camera>_512` sets."""
    if maps := folder.matching(r".*_illum\.npy"):
        for path in maps:
            image = path.with_name(path.name.replace("_illum.npy", ".tiff"))
            yield _lsmi_preprocessed(image, partial(_lsmi_stored_map, path, image.with_suffix(".npy")))
    else:
        for meta in folder.all_named("meta.json"):
            yield from _lsmi_camera(meta)


def _lsmi_preprocessed(image: Path, truth: Illuminant | Callable[[], Illuminant]) -> Sample:
    """`<camera>_512/<fold>/<place>_<lights>.tiff`, whose black level is gone already."""
    place = image.stem.rpartition("_")[0]
    mask = image.with_name(f"{place}_mask.png")
    return Sample(
        image,
        truth,
        camera=image.parent.parent.name.partition("_")[0],
        scene=place,
        fold=image.parent.name,
        levels={"encoding": "raw"},
        mask_file=mask if mask.exists() else None,
    )


def _lsmi_camera(meta: Path) -> Iterator[Sample]:
    camera = meta.parent
    with naming(camera, "meta.json or split.json is not as LSMI publishes it"):
        places = json.loads(meta.read_bytes())
        splits = json.loads((camera / "split.json").read_bytes())
        folds = {place: key.rpartition("_")[2] for key, names in splits.items() for place in names}
        files = Folder(camera)
        levels = None
        for path in files.matching(r".*_1[23]*\.tiff"):
            place, _, digits = path.stem.rpartition("_")
            lights = np.array([places[place][f"Light{digit}"] for digit in digits])
            truth = Illuminant(lights[0]) if len(lights) == 1 else partial(_lsmi_mix, path.with_suffix(".npy"), lights)
            if "MCCCoord" not in places[place]:  # Preprocessing crops the images, and drops the charts' corners.
                yield _lsmi_preprocessed(path, truth)
                continue
            levels = levels or _lsmi_levels(files)
            charts = [(np.array(corners) / 2).tolist() for corners in places[place]["MCCCoord"].values()]
            fold = folds.get(place, "")
            yield Sample(path, truth, camera=camera.name, scene=place, fold=fold, levels=levels, hidden=charts)


def _lsmi_levels(camera: Folder) -> dict[str, object]:
    is_sony = "sony" in camera.root.name.lower()
    black, white = (128, 4095) if is_sony else raw.levels(camera.matching(r".*\.(dng|nef)")[0])
    return {"encoding": "raw", "black": black, "white": white}


def _lsmi_mix(shares_file: Path, lights: np.ndarray) -> Illuminant:
    """The map from each pixel's shares of `lights`."""
    with naming(shares_file, "not a NumPy array of weights"):
        shares = np.load(shares_file)
        return _partly_known(shares @ lights, _are_whole(shares))


def _lsmi_stored_map(path: Path, shares_file: Path) -> Illuminant:
    """A finished map, in which the authors' script has put (1, 1, 1) wherever the light is unknown."""
    with naming(path, "not a NumPy array of lights"):
        lights = np.load(path)
        known = (lights > 0).all(axis=2) & ~np.isclose(lights, 1).all(axis=2)
        if shares_file.exists():  # Resizing has blended the filler into its neighbours, which only the shares show.
            known &= _are_whole(np.load(shares_file))
        return _partly_known(lights, known)


def _are_whole(shares: np.ndarray) -> np.ndarray:
    """Where a pixel's shares of the lights add up to 1. Unknown pixels hold -1, or 0 after preprocessing."""
    return np.isclose(shares.sum(axis=2), 1, atol=0.02) & (shares >= 0).all(axis=2)


def _partly_known(lights: np.ndarray, known: np.ndarray) -> Illuminant:
    return Illuminant(np.where(known[..., None], lights, 0), known.astype(np.float32))

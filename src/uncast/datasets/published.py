"""Datasets with one measured light per image, as their authors publish them."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from uncast.core.illuminant import Illuminant
from uncast.datasets import labelled, table
from uncast.datasets.folder import Folder, matlab
from uncast.datasets.sample import Sample, box
from uncast.errors import UncastError, naming

COLORCHECKER_LABELS = r"real_illum_568\.+mat|ground_truth\.mat|gt_hemritrec\.txt"
CUBE_LEVELS = {"encoding": "raw", "black": 2048, "white": 11_767}
"""The Canon 550D saturates at a level that varies with ISO. Below this one it never does."""


def _light(rgb: np.ndarray, source: Path, row: int = 1) -> Illuminant:
    with naming(f"{source}, row {row}"):
        return Illuminant(rgb)


def _numbers(path: Path, rows: int | None = None) -> np.ndarray:
    with naming(path, "not a table of numbers"):
        return np.loadtxt(path.read_text().replace(",", " ").splitlines()[:rows], ndmin=2)


def _same_count(labels: Path, lights: np.ndarray, count: int) -> None:
    if len(lights) != count:
        raise UncastError(f"{labels}: has {len(lights)} lights for {count} images, and they are matched by order")


def colorchecker(folder: Folder) -> Iterator[Sample]:
    """Gehler et al. 2008, as Shi and Funt reprocessed it. Hemrit's labels are used where their list is present."""
    images = {re.sub(r"^\d+_", "", path.stem): path for path in folder.matching(r"(\d+_)?(8d5u|img_)\d+\.(png|tiff?)")}
    if hemrit := folder.all_named("GT_HemritRec.txt"):
        rows = table.rows(hemrit[0], ("file", "r", "g", "b", "fold"))
        labels = {Path(row.text("file")).stem: (labelled.light(row), row.text("fold")) for row in rows}
    else:
        source = folder.matching(COLORCHECKER_LABELS)[0]
        lights = matlab(source)["real_rgb"]
        split = matlab(folder.named("threefoldCVsplit.mat", "folds.mat"))
        folds = {int(i) - 1: str(n) for n, indices in enumerate(split["te_split"], 1) for i in indices}
        names = [Path(name).stem for name in split["Xfiles"]["name"]]
        _same_count(source, lights, len(names))
        order = {name: row for row, name in enumerate(sorted(names))}
        labels = {n: (_light(lights[order[n]], source, order[n] + 1), folds[i]) for i, n in enumerate(names)}
    for name, path in images.items():
        if name not in labels:
            raise UncastError(f"{path}: has no label")
        frame, *corners = _numbers(folder.named(f"{name}_macbeth.txt"), 5).tolist()
        is_5d = name.upper().startswith("IMG")
        yield Sample(
            path,
            labels[name][0],
            camera="Canon5D" if is_5d else "Canon1D",
            fold=labels[name][1],
            levels={"encoding": "raw", "black": 129 if is_5d else 0, "white": 3692},
            hidden=[[corners[i] for i in (0, 1, 3, 2)]],
            hidden_frame=tuple(frame),
        )


def ffcc(folder: Folder) -> Iterator[Sample]:
    """The preprocessed form that comes with FFCC: 000001.png, 000001.txt and cvfolds.txt."""
    for source in folder.all_named("cvfolds.txt"):
        images = Folder(source.parent).matching(r"\d+\.png")
        folds = _numbers(source).ravel()
        _same_count(source, folds, len(images))
        for path, fold in zip(images, folds, strict=True):
            label = path.with_suffix(".txt")
            yield Sample(path, _light(_numbers(label).ravel(), label), fold=f"{fold:g}", levels={"encoding": "raw"})


def nus8(folder: Folder) -> Iterator[Sample]:
    """Cheng, Prasad and Brown 2014."""
    for source in folder.matching(r".+_gt\.mat"):
        fields = matlab(source)
        levels = {
            "encoding": "raw",
            "black": float(fields["darkness_level"]),
            "white": float(fields["saturation_level"]),
        }
        records = zip(fields["all_image_names"], fields["groundtruth_illuminants"], fields["CC_coords"], strict=True)
        for row, (name, rgb, (top, bottom, left, right)) in enumerate(records, 1):
            yield Sample(
                folder.named(f"{name}.png"),
                _light(rgb, source, row),
                camera=source.name[: -len("_gt.mat")],
                levels=levels,
                hidden=[box(float(left) - 1, float(top) - 1, float(right), float(bottom))],
            )


def cube_plus(folder: Folder) -> Iterator[Sample]:
    """Banić and Lončarić's Cube+."""
    source = folder.named("cube+_gt.txt")
    for row, rgb in enumerate(_numbers(source), 1):
        yield Sample(
            folder.named(f"{row}.png"),
            _light(rgb, source, row),
            camera="Canon550D",
            levels=CUBE_LEVELS,
            hidden=[box(2050, 1050, 10_000, 10_000)],
        )


def cube_plus_plus(folder: Folder) -> Iterator[Sample]:
    """Ershov et al. 2020: SimpleCube++, whose folds are train and test, and the single-light images of Cube++."""
    properties = {
        row.text("image"): row
        for source in folder.matching(r"(train_|test_)?properties\.csv")
        for row in table.rows(source, ("image",))
    }
    for source in folder.all_named("gt.csv"):
        for row in table.rows(source, ("image",)):
            columns = ("mean_r", "mean_g", "mean_b") if "mean_r" in row.cells else ("r", "g", "b")
            if "left_r" in row.cells and not row.text("mean_r"):
                continue  # Its two lights differ too much to have a mean.
            name = row.text("image")
            with naming(row.where):
                path = folder.named(f"{name}.png", within="PNG")
            yield Sample(
                path,
                labelled.light(row, columns),
                camera=_cube_camera(properties.get(name, row)),
                fold=source.parent.name if source.parent.name in ("train", "test") else "",
                levels=_cube_levels(properties.get(name, row)),
                hidden=[box(2592 - 700, 1728 - 1000, 2592, 1728)],
                hidden_frame=(2592, 1728),
            )


def _cube_camera(properties: table.Row) -> str:
    """Cube++ names each image's camera. SimpleCube++ tells only which images come from Cube+, and so from its 550D."""
    if model := properties.text("exif:model"):
        return model.replace(" EOS ", "")
    if properties.text("ds_version") and properties.number("ds_version") < 2:
        return "Canon550D"
    return "Canon550Dor600D"


def _cube_levels(properties: table.Row) -> dict[str, object]:
    column = "makernotes:normalwhitelevel"
    return {**CUBE_LEVELS, "white": properties.number(column)} if properties.text(column) else CUBE_LEVELS


def grayball(folder: Folder) -> Iterator[Sample]:
    """Ciurea and Funt 2003. Each of the 15 clips is a fold."""
    source = folder.matching(r"real_illum_11346.*\.mat")[0]
    lights = matlab(source)["real_rgb"]
    names = [
        Path(line.strip().replace("\\", "/"))
        for line in folder.named("file.lst").read_text().splitlines()
        if line.strip()
    ]
    _same_count(source, lights, len(names))
    for row, (name, rgb) in enumerate(zip(names, lights, strict=True), 1):
        clip = name.parent.name
        yield Sample(
            folder.named(name.name, within=clip),
            _light(rgb, source, row),
            camera="SonyVX2000",
            scene=clip,
            fold=clip,
            # The labels were measured on the stored values, so those are what a method must see.
            levels={"encoding": "raw", "curve": None},
            hidden=[box(224, 0, 360, 240)],
            hidden_frame=(360, 240),
        )


def intel_tau(folder: Folder) -> Iterator[Sample]:
    """Laakom et al. 2021, the TIFF release, with its ten folds where their lists are present."""

    def unpadded(stem: str) -> str:
        return re.sub(r"_0*(\d+)$", r"_\1", stem).lower()

    folds = {
        unpadded(Path(line.strip().replace("\\", "/")).stem): str(int(source.stem[-2:]))
        for source in folder.matching(r".*filelist_subset\d\d\.txt")
        for line in source.read_text().splitlines()
    }
    for source in folder.matching(r".*\.wp"):
        values = _numbers(source).ravel()
        yield Sample(
            folder.named(f"{source.stem}.tiff", f"{source.stem}.tif"),
            _light(np.insert(values, 1, 1) if len(values) == 2 else values, source),
            camera="_".join(source.stem.split("_")[:2]),
            fold=folds.get(unpadded(source.stem), ""),
            levels={"encoding": "raw"},
        )

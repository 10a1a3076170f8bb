"""Recognise a dataset from its files, and choose among its samples."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from uncast.core import spec
from uncast.datasets import finished, labelled, mixed, pairs, published
from uncast.datasets.folder import Folder
from uncast.datasets.sample import Sample
from uncast.datasets.splits import with_random_folds, with_three_folds
from uncast.errors import UncastError, UsageError, naming


def _labelled(folder: Folder) -> Iterator[Sample]:
    for labels in folder.all_named("labels.csv"):
        yield from labelled.load(labels)


def _has(pattern: str, within: str = "") -> Callable[[Folder], bool]:
    return lambda folder: any(within in ("", path.parent.name.lower()) for path in folder.matching(pattern))


LAYOUTS: dict[str, tuple[Callable[[Folder], bool], Callable[[Folder], Iterator[Sample]]]] = {
    "labels": (_has(r"labels\.csv"), _labelled),
    "colorchecker": (_has(published.COLORCHECKER_LABELS), published.colorchecker),
    "ffcc": (_has(r"cvfolds\.txt"), published.ffcc),
    "grayball": (_has(r"real_illum_11346.*\.mat"), published.grayball),
    "nus8": (_has(r".+_gt\.mat"), published.nus8),
    "cube+": (_has(r"cube\+_gt\.txt"), published.cube_plus),
    "cube++": (_has(r"gt\.csv"), published.cube_plus_plus),
    "intel-tau": (_has(r".*\.wp"), published.intel_tau),
    "lsmi": (_has(r"meta\.json|.*_illum\.npy"), mixed.lsmi),
    "mimo": (_has(r".*\.png", "groundtruth"), mixed.mimo),
    "pairs": (_has(finished.PICTURE, "truth"), pairs.load),
    "balanced": (lambda folder: False, finished.balanced),
    "underwater": (lambda folder: False, finished.underwater),
}


@dataclass(frozen=True)
class _Choice:
    layout: str = ""
    folds: str = ""
    cameras: str = ""
    without: str = ""
    weight: float = 1.0
    shuffled: bool = False
    simulated: bool = True


def load(dataset: str | Path, absolute: bool = False) -> list[Sample]:
    """The samples of a folder or a labels file. Options follow a colon: `photos:layout=balanced,folds=1+2`."""
    name, options = spec.split(dataset)
    choice, root = spec.configured(_Choice(), options), Path(name).absolute() if absolute else Path(name)
    if not 0 < choice.weight < math.inf:
        raise UsageError(f"{root}: weight must be above 0, not {choice.weight:g}")
    if not root.exists():
        raise UncastError(f"{root}: no such folder")
    with naming(root, "not laid out as its authors publish it"):
        samples = list(labelled.load(root) if root.is_file() else _loader(Folder(root), choice.layout))
    title = (root.resolve().parent if root.is_file() else root.resolve()).name
    samples = samples if any(sample.fold for sample in samples) else with_three_folds(samples)
    if choice.shuffled:
        samples = with_random_folds(samples)
    samples = [replace(sample, dataset=title, weight=choice.weight, simulated=choice.simulated) for sample in samples]
    for field, wanted in (("fold", choice.folds), ("camera", choice.cameras)):
        present = sorted({getattr(sample, field) for sample in samples})
        if wanted and (absent := set(wanted.split("+")) - set(present)):
            raise spec.unknown(field, absent.pop(), present)
        samples = [sample for sample in samples if not wanted or getattr(sample, field) in wanted.split("+")]
    if choice.without:
        samples = _without(samples, root if root.is_dir() else root.parent, Path(choice.without))
    if not samples:
        raise UncastError(f"{root}: holds no labelled images")
    return samples


def _without(samples: list[Sample], root: Path, listing: Path) -> list[Sample]:
    """Less the images that `listing` names, one path from `root` on each line."""
    with naming(listing, "not a text file in UTF-8"):
        names = filter(None, map(str.strip, listing.read_text(encoding="utf-8-sig").splitlines()))
        unwanted = {root / name.replace("\\", "/") for name in names}
        if missing := sorted(path for path in unwanted if not path.is_file()):
            raise UncastError(f"{missing[0]} is not there")
    return [sample for sample in samples if sample.path not in unwanted]


def _loader(folder: Folder, layout: str) -> Iterator[Sample]:
    layout = layout or next((name for name, (fits, _) in LAYOUTS.items() if fits(folder)), "")
    if not layout:
        raise UncastError("has no labels.csv, and is not one of the published datasets that uncast knows")
    if layout not in LAYOUTS:
        raise spec.unknown("layout", layout, LAYOUTS)
    return LAYOUTS[layout][1](folder)

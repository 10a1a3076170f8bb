"""Split samples so that one scene is not on both sides."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from uncast.datasets.sample import Sample
from uncast.errors import UncastError

LONGEST_RUN = 50


def _groups(samples: Sequence[Sample], parts: int) -> list[int]:
    """A number for each sample's scene. Unnamed scenes are runs of neighbours, which were often shot together."""
    sizes = Counter((sample.dataset, sample.camera) for sample in samples)
    position: Counter[tuple[str, str]] = Counter()
    numbers: dict[tuple[str, object], int] = {}
    groups = []
    for sample in samples:
        source = sample.dataset, sample.camera
        run = position[source] // max(1, min(LONGEST_RUN, sizes[source] // (2 * parts)))
        position[source] += 1
        groups.append(numbers.setdefault((sample.dataset, sample.scene or run), len(numbers)))
    return groups


def with_three_folds(samples: list[Sample]) -> list[Sample]:
    """Keep a dataset's folds if there are three; otherwise make them."""
    folds = {sample.fold for sample in samples}
    if len(folds) == 3 and all(folds):
        return samples
    return [replace(s, fold=str(group % 3 + 1)) for s, group in zip(samples, _groups(samples, 3), strict=True)]


def with_random_folds(samples: list[Sample]) -> list[Sample]:
    """Three folds that ignore scenes, as some papers use. They flatter any method that learns."""
    order = random.Random(0).sample(range(len(samples)), len(samples))
    return [replace(sample, fold=str(place % 3 + 1), scene="") for sample, place in zip(samples, order, strict=True)]


def hold_out(samples: Sequence[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
    """The samples to train on, and about `share` of the scenes to test on."""
    if not share:
        return list(samples), []
    parts = max(2, round(1 / share))
    groups = _groups(samples, parts)
    if max(groups) == 0:
        raise UncastError("there is only one scene, so none can be held out; pass --holdout 0")
    tested = [group % parts == min(parts - 1, max(groups)) for group in groups]
    pairs = list(zip(samples, tested, strict=True))
    return [sample for sample, test in pairs if not test], [sample for sample, test in pairs if test]

"""Score a method on a whole dataset, or cross-validate a way of training one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from uncast.bench import methods
from uncast.bench.scoring import Score, score
from uncast.datasets import Sample
from uncast.datasets.folder import natural
from uncast.errors import UncastError
from uncast.estimators import registry
from uncast.shoot.pool import Pool

Trainer = Callable[[Sequence[Sample]], registry.Estimator]
CHUNK = 16


@dataclass(frozen=True)
class Fold:
    name: str
    training: list[Sample]
    test: list[Sample]

    def __str__(self) -> str:
        return self.name


def folds(samples: Sequence[Sample], by: str = "fold", limit: int | None = None) -> list[Fold]:
    """Leave out each value of `by` (fold or camera) in turn. `limit` trains on that many of the rest, evenly spread."""
    values = sorted({getattr(sample, by) for sample in samples}, key=natural)
    if "" in values:
        raise UncastError(f"{next(s.path for s in samples if not getattr(s, by))}: has no {by}")
    if len(values) < 2:
        raise UncastError(f"cross-validation needs more than one {by}")
    result = []
    for value in values:
        test = [sample for sample in samples if getattr(sample, by) == value]
        scenes = {sample.scene for sample in test} - {""}
        training = [sample for sample in samples if getattr(sample, by) != value and sample.scene not in scenes]
        if not training:
            raise UncastError(f"every scene is in {by} {value}, which leaves nothing to train on")
        if limit and limit < len(training):
            training = [training[i] for i in np.linspace(0, len(training) - 1, limit).round().astype(int)]
        result.append(Fold(f"{by} {value}", training, test))
    return result


def _score_method(method: str, local: bool | None, samples: Sequence[Sample]) -> list[Score]:
    estimator = methods.resolve(method, local)
    return [score(estimator, sample, local) for sample in samples]


def _score_fold(trainer: Trainer, extra: Sequence[Sample], fold: Fold) -> list[Score]:
    estimator = trainer([*fold.training, *extra])
    return [score(estimator, sample) for sample in fold.test]


def _collected(results: Iterator[tuple[object, list[Score] | UncastError]]) -> Iterator[Score]:
    for _, scores in results:
        if isinstance(scores, UncastError):
            raise scores  # A table with an image missing could not be compared with any other.
        yield from scores


def evaluate(method: str, samples: Sequence[Sample], pool: Pool, local: bool | None = None) -> Iterator[Score]:
    chunks = (samples[start : start + CHUNK] for start in range(0, len(samples), CHUNK))
    return _collected(pool.map(partial(_score_method, method, local), chunks, ordered=True))


def cross_validate(
    trainer: Trainer, splits: Sequence[Fold], pool: Pool, extra: Sequence[Sample] = ()
) -> Iterator[Score]:
    """Score each fold with what `trainer` makes of the others and of `extra`."""
    return _collected(pool.map(partial(_score_fold, trainer, extra), splits))

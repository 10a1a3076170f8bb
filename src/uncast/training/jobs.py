"""Train a model, score it on images that it has not seen, and record that in its card."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from uncast import datasets
from uncast.bench import scoring, statistics, validation
from uncast.bench.comparison import Comparison
from uncast.datasets.splits import hold_out, with_three_folds
from uncast.errors import UncastError, UsageError
from uncast.estimators.learned import Model
from uncast.io.atomic import write_bytes
from uncast.training import recipe, runs
from uncast.training.examples import Progress
from uncast.training.settings import Recipe

FEWEST_TO_CALIBRATE = 6

type Rows = list[dict[str, Any]]
"""As `statistics.summarise` gives them."""


def train(
    output: Path, settings: Recipe, names: Sequence[str], tests: Sequence[str], holdout: float | None, report: Progress
) -> tuple[int, Rows]:
    """How many images it was trained on, and its scores on each dataset's held-out images and on `tests`."""
    _check_name(output)
    if holdout is None:
        holdout = 0 if tests else 0.1
    if not 0 <= holdout <= 0.5:
        raise UsageError(f"--holdout must be from 0 to 0.5, not {holdout:g}")
    samples, held_out = hold_out([sample for name in names for sample in datasets.load(name)], holdout)
    held_out += [sample for name in tests for sample in datasets.load(name)]
    model = runs.train_to(output, settings, samples, report)
    scores: dict[str, list[scoring.Score]] = {}
    for sample in held_out:
        is_its_kind = (sample.preview(2).encoding == "raw") == (model.card.domain == "raw")
        if is_its_kind and not sample.underwater and not scoring.was_trained_on(model, sample):
            scores.setdefault(sample.dataset, []).append(scoring.score(model, sample))
    rows = [row for name, own in scores.items() for row in statistics.summarise({name: own})]
    _record(output, {f"{row['method']}, {row['measure']}": row for row in rows})
    return len(samples), rows


def calibrate(output: Path, dataset: str, report: Progress) -> Rows:
    """Fine-tune the shipped sensor model. The two rows are the errors before and after, from three folds."""
    _check_name(output)
    samples, settings = with_three_folds(datasets.load(dataset)), recipe.load("calibrate")
    if len(samples) < FEWEST_TO_CALIBRATE:
        raise UncastError(
            f"{dataset}: has {len(samples)} photos; calibration needs at least {FEWEST_TO_CALIBRATE}, and gains from 20"
        )
    for sample in samples:
        if sample.levels.get("encoding") != "raw":
            raise UncastError(f"{sample.path}: is a finished photo; calibration needs sensor RGB")
    comparison = Comparison(samples, report)
    before = {"before": comparison.of_methods(["auto"])["auto"]}
    with tempfile.TemporaryDirectory() as folder:
        trainer = partial(runs.train_once, Path(folder), settings, progress=report)
        after = comparison.of_trainers({"after": trainer}, validation.folds(samples))
    runs.train_to(output, settings, samples, report)
    rows = statistics.summarise(before | after)
    _record(output, {f"three folds, {row['method']}": row for row in rows})
    return rows


def _check_name(output: Path) -> None:
    if output.suffix.lower() != ".onnx" or output.is_dir():
        raise UsageError(f"{output}: a model's name must end in .onnx")


def _record(path: Path, rows: dict[str, dict[str, Any]]) -> None:
    from uncast.training.export import with_card

    scores = {name: {key: round(row[key], 3) for key in ("images", "mean", "median")} for name, row in rows.items()}
    write_bytes(path, with_card(path.read_bytes(), replace(Model(path).card, scores=scores)))

"""`uncast calibrate`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from uncast.cli.bench import print_results
from uncast.cli.terminal import progress, say
from uncast.cli.train import check_model_name, record_scores
from uncast.errors import UncastError

FEWEST = 6


def calibrate(dataset: str, /, *, output: Annotated[Path, Parameter(alias="-o")]) -> None:
    """Fine-tune the shipped sensor model to one camera, and print the held-out error before and after.

    Args:
        dataset: A folder with labels.csv: 20 to 500 photos in sensor RGB, of different scenes.
        output: The model file to write. Use it with -m.
    """
    import tempfile

    from uncast import datasets
    from uncast.bench import statistics, validation
    from uncast.datasets.splits import with_three_folds
    from uncast.shoot.pool import open_pool
    from uncast.training import recipe, runs

    check_model_name(output)
    samples, settings = with_three_folds(datasets.load(dataset)), recipe.load("calibrate")
    if len(samples) < FEWEST:
        raise UncastError(
            f"{dataset}: has {len(samples)} photos; calibration needs at least {FEWEST}, and gains from 20"
        )
    if finished := next((sample for sample in samples if sample.levels.get("encoding") != "raw"), None):
        raise UncastError(f"{finished.path}: is a finished photo; calibration needs sensor RGB")
    with open_pool(1) as pool, progress() as report, tempfile.TemporaryDirectory() as folder:
        before = list(validation.evaluate("auto", samples, pool))
        trainer = partial(runs.train_once, Path(folder), settings, progress=report)
        after = {score.sample: score for score in validation.cross_validate(trainer, validation.folds(samples), pool)}
        runs.train_to(output, settings, samples, report)
    rows = statistics.summarise({"before": before, "after": [after[sample] for sample in samples]})
    print_results(rows)
    record_scores(
        output, {f"three folds, {row['method']}": {k: row[k] for k in ("images", "mean", "median")} for row in rows}
    )
    advice = (
        f"use it with -m {output}" if rows[1]["mean"] < rows[0]["mean"] else "it is no better than auto on these photos"
    )
    say(f"{output}: trained on all {len(samples)} photos; {advice}")

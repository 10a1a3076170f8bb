"""`uncast bench`"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from uncast.cli.options import Running
from uncast.cli.terminal import print_table, progress, say
from uncast.cli.train import Overrides


def bench(
    dataset: str,
    /,
    *,
    method: Annotated[list[str] | None, Parameter(alias="-m")] = None,
    recipe: list[str] | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    local: bool = False,
    leave_out: Literal["fold", "camera"] = "fold",
    also: list[str] | None = None,
    limit: int | None = None,
    overrides: Overrides | None = None,
    running: Running | None = None,
) -> None:
    """Score methods on a dataset, and cross-validate recipes.

    Args:
        dataset: A folder with labels.csv, a published dataset, or input/ and truth/ pairs.
        method: A method to score, or a function of your own as FILE.py:NAME. Repeat it for more.
            By default auto and grey-world.
        recipe: A recipe to cross-validate. Repeat it for more. Finished folds are kept and not trained again.
        output: A folder for report.html, report.csv, report.json and the folds' models; or a name ending in .html.
        local: Ask the methods for maps.
        leave_out: What each round of cross-validation tests on.
        also: A dataset to add to every fold's training data.
        limit: Train each fold on only this many of the dataset's images.
    """
    from uncast import datasets
    from uncast.bench import report, statistics, validation
    from uncast.bench.comparison import Comparison
    from uncast.training.runs import train_once

    running = running or Running()
    is_remote = running.cluster is not None
    names = method or ([] if recipe else ["auto", "grey-world"])
    recipes = {name: (overrides or Overrides()).recipe(name) for name in recipe or ()}
    samples = datasets.load(dataset, absolute=is_remote)
    extra = [sample for name in also or () for sample in datasets.load(name, absolute=is_remote)]
    folds = validation.folds(samples, leave_out, limit) if recipes else []
    stem, models = report.places(output)
    with progress() as show:
        comparison = Comparison(samples, show, running.jobs, running.cluster)
        results = comparison.of_methods(names, local or None)
        for name, settings in recipes.items():
            trainer = partial(train_once, models, settings, progress=None if is_remote else show)
            title = f"{name} (cross-validated)" if name in names else name
            results |= comparison.of_trainers({title: trainer}, folds, extra)
    rows = statistics.summarise(results)
    print_results(rows)
    if stem:
        report.write(stem, samples[0].dataset, results, rows)
        say(f"wrote {stem}.html, .csv and .json")


def print_results(rows: Sequence[dict[str, Any]]) -> None:
    from uncast.bench import statistics

    for index, measure in enumerate(dict.fromkeys(row["measure"] for row in rows)):
        own = [row for row in rows if row["measure"] == measure]
        if index:
            print()
        print(f"Error: {measure}, {own[0]['images']} images")
        print_table(*statistics.table(own))
    for line in statistics.warnings(rows):
        print(line)

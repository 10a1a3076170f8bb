"""`uncast calibrate`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from uncast.cli.bench import print_results
from uncast.cli.terminal import progress, say


def calibrate(dataset: str, /, *, output: Annotated[Path, Parameter(alias="-o")]) -> None:
    """Fine-tune the shipped sensor model to one camera, and print the held-out error before and after.

    Args:
        dataset: A folder with labels.csv: 20 to 500 photos in sensor RGB, of different scenes.
        output: The model file to write. Use it with -m.
    """
    from uncast.training import jobs

    with progress() as report:
        before, after = jobs.calibrate(output, dataset, report)
    print_results([before, after])
    is_better = after["mean"] < before["mean"]
    advice = f"use it with -m {output}" if is_better else "it is no better than auto on these photos"
    say(f"{output}: trained on all {after['images']} photos; {advice}")

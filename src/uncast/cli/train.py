"""`uncast train`"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from uncast.cli.options import with_options
from uncast.cli.terminal import count, progress, say
from uncast.errors import UsageError

if TYPE_CHECKING:
    from uncast.training.recipe import Recipe


@Parameter(name="*", group="Recipe settings (any other follows the recipe's name: fc4:rate=1e-4,batch=32)")
@dataclass(frozen=True)
class Overrides:
    weights: Path | None = None
    """The backbone's pretrained weights, or a folder with googlenet.* and squeezenet1_1.*."""
    backbone: str | None = None
    """A timm model to use in place of GoogLeNet."""
    loss: str | None = None
    """l1, l2, l3, l4, mse or reproduction."""
    size: int | None = None
    """The height of the network's input."""
    epochs: int | None = None
    """How long to train, in passes over the data."""
    steps: int | None = None
    """How long to train, in batches."""
    seed: int | None = None
    """The seed for every random choice."""
    device: Literal["auto", "cpu", "cuda", "mps"] | None = None
    """Where to train."""

    def recipe(self, name: str) -> Recipe:
        """The named recipe with these settings. One that follows the name counts for more."""
        from uncast.core import spec
        from uncast.training import recipe

        base, own = spec.split(name)
        length = {"steps": 0} if self.epochs and self.steps is None else {}
        return recipe.load(with_options(base, **vars(self) | length | own))


def check_model_name(output: Path) -> None:
    if output.suffix.lower() != ".onnx" or output.is_dir():
        raise UsageError(f"{output}: a model's name must end in .onnx")


def record_scores(path: Path, scores: dict[str, Any]) -> None:
    from uncast.estimators.learned import Model
    from uncast.io.atomic import write_bytes
    from uncast.training.export import with_card

    write_bytes(path, with_card(path.read_bytes(), replace(Model(path).card, scores=scores)))


def train(
    recipe: str,
    datasets: Annotated[list[str], Parameter(name="DATASET")],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    test: list[str] | None = None,
    holdout: float | None = None,
    overrides: Overrides | None = None,
) -> None:
    """Train a model. After an interruption, the same command goes on where it stopped.

    Args:
        recipe: A name from `uncast list`, or a TOML file.
        datasets: Folders with labels.csv, or published datasets.
        output: The model file to write.
        test: A dataset to score the model on, for its card.
        holdout: The share of the scenes to score on and not train on. By default 0.1, or 0 with --test.
    """
    from uncast import datasets as loaders
    from uncast.bench import scoring, statistics
    from uncast.datasets.splits import hold_out
    from uncast.training.runs import train_to

    check_model_name(output)
    share = holdout if holdout is not None else 0 if test else 0.1
    if not 0 <= share <= 0.5:
        raise UsageError(f"--holdout must be from 0 to 0.5, not {share:g}")
    settings = (overrides or Overrides()).recipe(recipe)
    samples, held_out = hold_out([sample for name in datasets for sample in loaders.load(name)], share)
    held_out += [sample for name in test or () for sample in loaders.load(name)]
    with progress() as report:
        model = train_to(output, settings, samples, report)
    say(f"{output}: trained on {count(len(samples), 'image')}")
    scores: dict[str, Any] = {}
    for name in dict.fromkeys(sample.dataset for sample in held_out):
        fitting = [
            s
            for s in held_out
            if s.dataset == name and (s.preview(2).encoding == "raw") == (model.card.domain == "raw")
        ]
        unseen = [score for sample in fitting if not (score := scoring.score(model, sample)).trained_on]
        for row in statistics.summarise({name: unseen}):
            figures = {"images": row["images"], "mean": round(row["mean"], 3), "median": round(row["median"], 3)}
            scores[f"{name}, {row['measure']}"] = figures
            print("held out of {method}: {images} images, {measure} mean {mean:.2f}, median {median:.2f}".format(**row))
    record_scores(output, scores)

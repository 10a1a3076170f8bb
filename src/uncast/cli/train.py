"""`uncast train`"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from uncast.cli.options import with_options
from uncast.cli.terminal import progress, say
from uncast.shoot.words import count

if TYPE_CHECKING:
    from uncast.training.settings import Recipe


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
    from uncast.training import jobs

    settings = (overrides or Overrides()).recipe(recipe)
    with progress() as report:
        trained_on, rows = jobs.train(output, settings, datasets, test or [], holdout, report)
    say(f"{output}: trained on {count(trained_on, 'image')}")
    for row in rows:
        print("held out of {method}: {images} images, {measure} mean {mean:.2f}, median {median:.2f}".format(**row))

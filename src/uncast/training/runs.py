"""Training runs that are kept on disk, so that none is done twice."""

import threading
from collections.abc import Sequence
from pathlib import Path

from uncast.datasets import Sample
from uncast.errors import naming, needs_extra
from uncast.estimators.learned import Model
from uncast.io.atomic import write_bytes
from uncast.training.examples import Progress
from uncast.training.fingerprint import fingerprint
from uncast.training.settings import Recipe

_ONE_AT_A_TIME = threading.Lock()
"""torch's random state belongs to the process."""


def train_to(path: Path, recipe: Recipe, samples: Sequence[Sample], progress: Progress | None = None) -> Model:
    """Train and write a model file. Until it is written, a checkpoint beside it lets the same call resume."""
    with needs_extra("train"):
        from uncast.training.loop import train
    checkpoint = path.with_name(f"{path.name}.checkpoint")
    with _ONE_AT_A_TIME:
        model = train(recipe, samples, checkpoint, progress)
    with naming(path):
        write_bytes(path, model)
    checkpoint.unlink(missing_ok=True)
    return Model(path)


def train_once(folder: Path, recipe: Recipe, samples: Sequence[Sample], progress: Progress | None = None) -> Model:
    """The model for this recipe and these samples: from `folder`, where it is put if it is not there yet."""
    path = folder / f"{recipe.network}-{fingerprint(recipe, samples)}.onnx"
    return Model(path) if path.exists() else train_to(path, recipe, samples, progress)

"""Training runs that are kept on disk, so that none is done twice."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from uncast.datasets import Sample
from uncast.errors import naming, needs_extra
from uncast.estimators.learned import Model
from uncast.estimators.shipped import model_path
from uncast.io.atomic import write_bytes
from uncast.training.recipe import Recipe

Progress = Callable[[str, int, int], None]
"""Told what is happening, how much of it is done, and the total."""

_ONE_AT_A_TIME = threading.Lock()
"""torch's random state belongs to the process."""


def fingerprint(recipe: Recipe, samples: Sequence[Sample]) -> str:
    """Differs between runs that would give different models."""
    files = [Path(name) for name in (recipe.weights, recipe.start and model_path(recipe.start)) if name]
    digest = hashlib.sha256(repr(asdict(replace(recipe, device="auto", weights="", start=""))).encode())
    for file in files:
        with naming(file):
            digest.update(file.read_bytes())
    for sample in samples:
        label = getattr(sample.truth, "rgb", np.zeros(3)).round(8).tolist()
        digest.update(repr((sample.id, label, sample.levels, sample.hidden)).encode())
    return digest.hexdigest()[:16]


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

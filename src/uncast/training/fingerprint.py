"""Tell training runs apart."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from uncast.datasets import Sample
from uncast.errors import naming
from uncast.estimators.shipped import model_path
from uncast.training.settings import Recipe


def fingerprint(recipe: Recipe, samples: Sequence[Sample]) -> str:
    """Differs between runs that would give different models."""
    portable = replace(recipe, device="auto", weights="", presets="", start="")
    digest = hashlib.sha256(repr(asdict(portable)).encode())
    for name in filter(None, (recipe.weights, recipe.presets, recipe.start and model_path(recipe.start))):
        with naming(name):
            digest.update(Path(name).read_bytes())
    for sample in samples:
        label = getattr(sample.truth, "rgb", np.zeros(3)).round(8).tolist()
        reference = sample.reference and sample.reference.stat().st_size
        use = sample.weight, sample.simulated, sample.underwater
        digest.update(repr((sample.id, label, reference, sample.levels, sample.hidden, use)).encode())
    return digest.hexdigest()[:16]

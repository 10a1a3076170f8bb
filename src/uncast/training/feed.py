"""Keep the network supplied: each batch is made during the step before it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from uncast.core.bands import cores
from uncast.training.batch import Batch
from uncast.training.settings import Recipe
from uncast.training.simulation.batches import simulate
from uncast.training.views import Views


def batches(views: Views, recipe: Recipe, steps: range) -> Iterator[Batch]:
    """A batch depends on its step alone, which makes a resumed run the same as an unbroken one."""

    def make(step: int) -> Batch:
        rng = np.random.default_rng([recipe.seed, step])
        count = recipe.batch // 2 if recipe.steadiness else recipe.batch  # Twins make up the other half.
        return simulate(views.batch(count, rng), recipe, int(rng.integers(1 << 62)))

    if cores() == 1 or not steps:
        yield from map(make, steps)
        return
    with ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as thread:
        coming = thread.submit(make, steps.start)
        for step in steps[1:]:
            batch, coming = coming.result(), thread.submit(make, step)
            yield batch
        yield coming.result()

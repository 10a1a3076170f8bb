"""Keep the network supplied: examples are read on every core, and each batch is made during the step before it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from uncast.core.bands import cores
from uncast.datasets import Sample
from uncast.training.recipe import Recipe
from uncast.training.runs import Progress
from uncast.training.simulation import simulate
from uncast.training.views import Batch, Example, Views


def read(samples: Sequence[Sample], recipe: Recipe, report: Progress) -> list[Example]:
    examples = []
    with ThreadPoolExecutor(cores()) as pool:
        for example in pool.map(lambda sample: Example.of(sample, recipe), samples):
            examples.append(example)
            report("reading", len(examples), len(samples))
    return examples


def batches(views: Views, steps: range) -> Iterator[Batch]:
    """A batch depends on its step alone, which makes a resumed run the same as an unbroken one."""

    def make(step: int) -> Batch:
        rng = np.random.default_rng([views.recipe.seed, step])
        seed = int(rng.integers(1 << 62))
        return simulate(views.batch(rng), views.recipe, seed)

    with ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as thread:
        coming = thread.submit(make, steps.start)
        for step in steps:
            batch, coming = coming.result(), thread.submit(make, step + 1)
            yield batch

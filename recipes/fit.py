"""Fit one of the two small networks that ship beside the models.

Usage: python recipes/fit.py correction PRESETS.npy DATASET...
       python recipes/fit.py veil DATASET...
"""

import sys

import numpy as np

from uncast import datasets
from uncast.cli.terminal import progress
from uncast.correction import finished
from uncast.estimators import veils
from uncast.training import correction, veil

STEPS = 6000


def samples(names: list[str]) -> list[datasets.Sample]:
    return [sample for name in names for sample in datasets.load(name)]


if __name__ == "__main__":
    with progress() as report:
        if sys.argv[1] == "correction":
            np.savez(finished.WEIGHTS, **correction.fit(samples(sys.argv[3:]), sys.argv[2], STEPS, report))
        else:
            np.savez(veils.WEIGHTS, **veil.fit(samples(sys.argv[2:]), STEPS, report))

"""The weights of the small networks that run in NumPy."""

from functools import cache
from pathlib import Path

import numpy as np


@cache
def load_weights(path: Path) -> dict[str, np.ndarray]:
    """An .npz file's arrays by name, in float64, read once."""
    with np.load(path) as stored:
        return {name: weight.astype(np.float64) for name, weight in stored.items()}

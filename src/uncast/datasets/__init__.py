"""Datasets as lists of `Sample`s."""

from uncast.datasets.loading import load
from uncast.datasets.sample import Sample

__all__ = ["Sample", "load"]

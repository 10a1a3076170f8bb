"""Keep a training set on disk as half floats, so that memory does not grow with it."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched
from typing import IO

import numpy as np

from uncast.core import cache, resampling
from uncast.core.bands import cores
from uncast.core.preview import resized
from uncast.datasets import Sample
from uncast.errors import UncastError
from uncast.estimators.learned import model_pixels

type Progress = Callable[[str, int, int], None]
"""Told what is happening, how much of it is done, and the total."""


@dataclass(frozen=True, slots=True)
class Example:
    start: int
    """Where its pixels begin in the file, in values. A map of the light follows them, at the same size."""
    shape: tuple[int, int]
    light: np.ndarray | None
    """(3,), or None where there is a map."""
    finished: bool
    underwater: bool
    fine: bool
    """Whether it comes from a set of photos that are meant as they are."""

    def pictures(self, values: np.ndarray) -> np.ndarray:
        """(1 or 2, H, W, 3): its part of the file's `values`."""
        shape = (2 if self.light is None else 1, *self.shape, 3)
        return values[self.start : self.start + np.prod(shape)].reshape(shape)


@dataclass(frozen=True)
class Store:
    file: IO[bytes]
    examples: list[Example]

    def values(self) -> np.ndarray:
        """The file, mapped afresh: the pages that were read count against the process only while this is held."""
        return np.asarray(np.memmap(self.file, np.float16, "r"))


@contextmanager
def stored(samples: Sequence[Sample], size: int, report: Progress) -> Iterator[Store]:
    """Read the samples on every core, for a network whose input is `size` high."""
    folder = cache.folder("examples")  # The usual place for temporary files may be memory.
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file, ThreadPoolExecutor(cores()) as pool:
        examples = []
        for some in batched(samples, 64, strict=False):
            readings = pool.map(lambda sample: _read(sample, size), some)
            for sample, (pictures, light, finished) in zip(some, readings, strict=True):
                fine = sample.reference == sample.path
                examples.append(
                    Example(file.tell() // 2, pictures.shape[1:3], light, finished, sample.underwater, fine)
                )
                file.write(pictures.data)
            report("reading", len(examples), len(samples))
        file.flush()
        yield Store(file, examples)


def _read(sample: Sample, size: int) -> tuple[np.ndarray, np.ndarray | None, bool]:
    preview = sample.preview(512)
    pixels = model_pixels(preview)
    if not pixels.any():
        raise UncastError(f"{sample.path}: every pixel is black, clipped or masked; check black and white")
    shrink = min(1, 2 * size / min(pixels.shape[:2]))  # Twice the input's size is all that bilinear sampling can use.
    height, width = (round(side * shrink) for side in pixels.shape[:2])
    pixels = resized(pixels, height, width)
    light, finished = sample.light(), preview.encoding != "raw"
    if not finished:  # Half floats lose precision in a dark frame, and a sensor's exposure means nothing.
        pixels = pixels / pixels.max()
    if light.is_global:
        return pixels[None].astype(np.float16, order="C"), light.rgb.astype(np.float32), finished
    known = light.map if light.weights is None else light.map * (light.weights > 0)[..., None]
    return np.stack([pixels, resampling.nearest(known, height, width)]).astype(np.float16, order="C"), None, finished

"""Hold a training set in memory and cut random views from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from uncast.core.illuminant import Illuminant
from uncast.core.preview import resized, with_coverage
from uncast.datasets import Sample
from uncast.errors import UncastError
from uncast.estimators.learned import model_pixels
from uncast.training.recipe import Recipe

_FLIPS = [np.diag([x, y]) for y in (1, -1) for x in (1, -1)]
MIRRORS = _FLIPS + [flip[::-1] for flip in _FLIPS]
"""Unchanged, mirrored, the two upside down, and those four transposed. A recipe uses the first `flips`."""


@dataclass(frozen=True)
class Batch:
    pixels: Tensor
    """(N, H, W, 3), linear, with 0 at holes."""
    truth: Tensor
    """(N, 1, 1, 3), or (N, H, W, 3) with 0 where unknown."""
    finished: Tensor
    """(N,): which are finished photos rather than sensor RGB."""
    mixed: Tensor
    """(N,): which have a measured map as their truth."""


@dataclass(frozen=True)
class Example:
    planes: np.ndarray
    """Pixels with their coverage."""
    truth: np.ndarray
    """(1, 1, 3), or a map of the same size as `planes`."""
    finished: bool

    @classmethod
    def of(cls, sample: Sample, recipe: Recipe) -> Example:
        light = sample.light()
        if light is None:
            raise UncastError(f"{sample.path}: pairs have no measured light, so they can be scored but not trained on")
        preview = sample.preview(512)
        pixels = model_pixels(preview)
        if not pixels.any():
            raise UncastError(f"{sample.path}: every pixel is black, clipped or masked; check black and white")
        # Twice the input's size is all that bilinear sampling can use.
        shrink = min(1, 2 * recipe.size / min(pixels.shape[:2]))
        height, width = (round(side * shrink) for side in pixels.shape[:2])
        return cls(
            with_coverage(resized(pixels, height, width)), _truth(light, height, width), preview.encoding != "raw"
        )


def _truth(light: Illuminant, height: int, width: int) -> np.ndarray:
    known = light.map if light.weights is None else light.map * (light.weights > 0)[..., None]
    known = known.astype(np.float32)
    return known if light.is_global else cv2.resize(known, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


class Views:
    """Draws batches. Each dataset's share grows with the square root of its size, so that small ones are heard."""

    def __init__(self, samples: Sequence[Sample], examples: Sequence[Example], recipe: Recipe) -> None:
        self.examples, self.recipe = examples, recipe
        _, source, counts = np.unique([sample.dataset for sample in samples], return_inverse=True, return_counts=True)
        self.odds = np.cumsum(counts[source] ** -0.5)
        self.shape = (recipe.crop, recipe.crop) if recipe.crop else recipe.shape

    def batch(self, rng: np.random.Generator) -> Batch:
        count, (height, width) = self.recipe.batch, self.shape
        chosen = [self.examples[i] for i in np.searchsorted(self.odds, rng.random(count) * self.odds[-1])]
        mixed = [example.truth.size > 3 for example in chosen]
        planes = np.empty((count, height, width, 4), np.float32)
        truth = np.empty((count, height, width, 3) if any(mixed) else (count, 1, 1, 3), np.float32)
        for i, example in enumerate(chosen):
            warp = self._warp(example, rng.random(8))
            # Thumbnails are aliased and previews of large photos are smooth: train on both looks.
            smooth = rng.random() < 0.6
            planes[i] = self._view(example.planes, warp, cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST)
            truth[i] = self._view(example.truth, warp, cv2.INTER_NEAREST) if mixed[i] else example.truth
        colour, coverage = torch.from_numpy(planes).split([3, 1], -1)
        pixels = colour * ((coverage > 0.25) / coverage.clamp(min=0.25))
        return Batch(pixels, torch.from_numpy(truth), torch.tensor([e.finished for e in chosen]), torch.tensor(mixed))

    def _view(self, source: np.ndarray, warp: np.ndarray, sampling: int) -> np.ndarray:
        flags = sampling | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, warp, self.shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)

    def _warp(self, example: Example, draw: np.ndarray) -> np.ndarray:
        """The affine map from a view's (x, y) to the example's."""
        recipe, source, view = self.recipe, np.array(example.planes.shape[1::-1]), np.array(self.shape[::-1])
        if recipe.views == "shifted":  # Sidorov: the central square, moved by up to 30 px in 224.
            extent = view * (source / view).min()
            room = extent * 60 / 224
        else:
            if recipe.views == "cropped":  # Hemrit and Meehan: no resizing, unless the image is too small.
                extent = view * min(1, (source / view).min())
            else:
                zoom = recipe.smallest + (1 - recipe.smallest) * draw[0]
                extent = np.minimum(source * zoom * np.exp(0.2 * (draw[1] - 0.5) * np.array([1, -1])), source)
                extent = extent / 2 if example.finished and draw[7] < 0.15 else extent
            room = source - extent
        turn = np.radians(recipe.rotation) * (2 * draw[2] - 1)
        linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        linear = (linear * extent) @ MIRRORS[int(draw[3] * recipe.flips)] / view
        centre = (source - 1) / 2 + (draw[4:6] - 0.5) * room
        return np.column_stack([linear, centre - linear @ (view - 1) / 2])

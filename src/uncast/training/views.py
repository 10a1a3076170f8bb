"""Cut random views from a training set."""

from collections import Counter
from collections.abc import Sequence

import numba
import numpy as np
import torch

from uncast.datasets import Sample
from uncast.training.batch import Batch, facts
from uncast.training.examples import Example, Store
from uncast.training.settings import ViewSettings

_FLIPS = [np.diag([x, y]) for y in (1, -1) for x in (1, -1)]
MIRRORS = _FLIPS + [flip[::-1] for flip in _FLIPS]
"""Unchanged, mirrored, the two upside down, and those four transposed. A recipe uses the first `flips`."""

_HALF_FLOATS = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
"""The value of each positive half float's bits. Numba has no such type."""


class Views:
    """Draws batches. Each dataset's share grows with the square root of its size, so that small ones are heard."""

    def __init__(self, samples: Sequence[Sample], store: Store, settings: ViewSettings) -> None:
        self.store, self.settings = store, settings
        self.simulated = torch.tensor([sample.simulated for sample in samples])
        sizes = Counter(sample.dataset for sample in samples)
        self.odds = np.cumsum([sample.weight / sizes[sample.dataset] ** 0.5 for sample in samples])
        self.shape = (settings.crop, settings.crop) if settings.crop else settings.shape

    def batch(self, count: int, rng: np.random.Generator) -> Batch:
        places = np.searchsorted(self.odds, rng.random(count) * self.odds[-1])
        chosen = [self.store.examples[place] for place in places]
        mapped = [example.light is None for example in chosen]
        pixels = np.empty((count, 3, *self.shape), np.float32)
        truth = np.empty_like(pixels) if any(mapped) else np.empty((count, 3, 1, 1), np.float32)
        values = self.store.values().view(np.uint16)
        for i, example in enumerate(chosen):
            pictures, warp = example.pictures(values), self._warp(example, rng.random(8))
            smooth = rng.random() < 0.6  # Thumbnails are aliased and previews of large photos are smooth.
            _sample(pictures[0], warp, smooth, _HALF_FLOATS, pixels[i])
            if example.light is None:
                _sample(pictures[1], warp, False, _HALF_FLOATS, truth[i])
            else:
                truth[i] = example.light[:, None, None]
        fine, water = torch.tensor([(example.fine, example.underwater) for example in chosen]).T
        return Batch(
            torch.from_numpy(pixels).permute(0, 2, 3, 1),
            torch.from_numpy(truth).permute(0, 2, 3, 1),
            torch.tensor([example.finished for example in chosen]),
            torch.tensor(mapped),
            facts(count, fine=fine, water=water),
            self.simulated[places],
        )

    def _warp(self, example: Example, draw: np.ndarray) -> np.ndarray:
        """The affine map from a view's (x, y) to the example's."""
        recipe = self.settings
        source, view = np.array(example.shape[::-1]), np.array(self.shape[::-1])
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


@numba.njit(nogil=True, fastmath=True)
def _sample(source: np.ndarray, warp: np.ndarray, smooth: bool, values: np.ndarray, out: np.ndarray) -> None:
    """Fill the planes `out` from the bits of an (H, W, 3) picture, mirrored at its edges and averaged around holes."""
    bottom, right = source.shape[0] - 1, source.shape[1] - 1
    for row in range(out.shape[1]):
        for column in range(out.shape[2]):
            x = warp[0, 0] * column + warp[0, 1] * row + warp[0, 2]
            y = warp[1, 0] * column + warp[1, 1] * row + warp[1, 2]
            x, y = max(right - abs(right - abs(x)), 0.0), max(bottom - abs(bottom - abs(y)), 0.0)
            if not smooth:
                x, y = np.rint(x), np.rint(y)
            left, top = int(x), int(y)
            red = green = blue = coverage = 0.0
            for down in range(2):
                for across in range(2):
                    share = abs(1 - down - (y - top)) * abs(1 - across - (x - left))
                    i, j = min(top + down, bottom), min(left + across, right)
                    r, g, b = source[i, j, 0] & 0x7FFF, source[i, j, 1] & 0x7FFF, source[i, j, 2] & 0x7FFF
                    red += share * values[r]
                    green += share * values[g]
                    blue += share * values[b]
                    coverage += share * (r + g + b > 0)
            scale = 1 / coverage if coverage > 0.25 else 0.0
            out[0, row, column], out[1, row, column], out[2, row, column] = red * scale, green * scale, blue * scale

"""Fit the network of `uncast.estimators.veils`, on photos put under simulated water or faded."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from uncast.core.veil import unveiled
from uncast.datasets import Sample
from uncast.estimators import veils
from uncast.training.examples import Progress, stored
from uncast.training.fitting import colour_difference, fitted
from uncast.training.settings import ViewSettings
from uncast.training.simulation.camera import encoded
from uncast.training.simulation.chance import chance, rand, randn, reseed
from uncast.training.simulation.veils import dive, faded
from uncast.training.views import Views

BATCH, SCORED = 256, 48
"""Pictures in a step, and how many of each one's pixels the loss is taken on."""
NOISE = 0.012
"""Of a full-size photo's stored values. A preview has averaged it away, but a stretch magnifies it."""


def fit(samples: Sequence[Sample], steps: int, report: Progress) -> dict[str, np.ndarray]:
    """The weights, by the names of `veils.SHAPES`. The samples are finished photos that are fine as they are."""
    with stored(samples, 64, report) as store:
        views = Views(samples, store, ViewSettings(crop=2 * veils.SIDE, smallest=0.7))
        parts = [_examples(views, seed) for seed in range(1 + steps // 30)]
    clues, veiled, clear = (torch.cat(part) for part in zip(*parts, strict=True))

    def loss(weights: dict[str, Tensor], step: int) -> Tensor:
        chosen = torch.randint(len(clues), (BATCH,))
        veil = veils.from_clues(weights, clues[chosen], torch)
        return colour_difference(unveiled(veiled[chosen], veil[:, None]), clear[chosen]).mean()

    return fitted(veils.SHAPES, 0.3, loss, steps, report)


def _examples(views: Views, seed: int) -> tuple[Tensor, Tensor, Tensor]:
    """The clues to each picture's veil, and some of its stored colours with the veil and without."""
    reseed(seed)
    planes = views.batch(BATCH, np.random.default_rng(seed)).pixels.permute(0, 3, 1, 2)
    planes = avg_pool2d(planes + (planes.sum(1, keepdim=True) == 0), 2)  # Holes are mostly blown highlights.
    photo, water = planes.permute(0, 2, 3, 1).clamp(0, 1), chance(BATCH, 0.5)
    dived, lifted = dive(photo)
    veiled, clear = encoded(torch.where(water, dived, faded(photo))), encoded(torch.where(water, lifted, photo))
    clues = [veils.clues(picture, kind) for picture, kind in zip(veiled.numpy(), water.flatten().tolist(), strict=True)]
    veiled, clear = veiled.flatten(1, 2), clear.flatten(1, 2)
    scored = (rand(SCORED) * veils.SIDE**2).long()
    noisy = (veiled[:, scored] + NOISE * randn(BATCH, SCORED, 3)).clamp(0, 1)
    return torch.tensor(np.array(clues), dtype=torch.float32), noisy, clear[:, scored]

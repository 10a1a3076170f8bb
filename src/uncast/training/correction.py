"""Fit the learned correction of `uncast.correction.lattice`, on wrongly and rightly balanced renderings."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from uncast.correction import lattice
from uncast.correction.rendering import MID_GREY, reference_grey
from uncast.datasets import Sample
from uncast.training.examples import Progress, stored
from uncast.training.fitting import colour_difference, fitted
from uncast.training.settings import SimulatorSettings, ViewSettings
from uncast.training.simulation import lights
from uncast.training.simulation.camera import Camera, decoded, encoded
from uncast.training.simulation.chance import chance, rand, reseed
from uncast.training.simulation.photos import exposed, mid_grey_through
from uncast.training.simulation.presets import Presets
from uncast.training.simulation.scenes import balanced_scenes
from uncast.training.views import Views

BATCH, VIEW = 64, 12
FROM_PRESETS = 0.5
LEAST_SLOPE = 0.12
"""No ramp may come out flatter than this."""
SHARPEST = 10
"""The greatest second derivative, which is what a table of 25 steps a side can follow."""
NEAR_WHITE, TINGE = 0.9, 0.02
"""Greys from this stored value up should keep their channels within so much of each other."""


def fit(samples: Sequence[Sample], presets: str, steps: int, report: Progress) -> dict[str, np.ndarray]:
    """The weights, by the names of `lattice.SHAPES`."""
    with stored(samples, 64, report) as store:
        views = Views(samples, store, ViewSettings(crop=VIEW))

        def loss(weights: dict[str, Tensor], step: int) -> Tensor:
            reseed(step)
            wrong, right, light = _renderings(views, presets, np.random.default_rng(step))
            offsets = lattice.offsets(weights, encoded(reference_grey(light)), torch)
            difference = colour_difference(lattice.applied(offsets, wrong, torch), right)
            return (difference * (wrong.sum(-1) > 0.01)).mean() + _faults(offsets)

        return fitted(lattice.SHAPES, 3.0, loss, steps, report)


def _renderings(views: Views, presets: str, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """Stored colours (N, M, 3) under a wrong balance and under the right one, and the wrong one's light."""
    batch = views.batch(BATCH, rng)
    photos = batch.finished.view(-1, 1, 1, 1)
    camera = Camera.random(BATCH, plain=chance(BATCH, 0.1))
    scenes, _ = exposed(balanced_scenes(batch, camera, SimulatorSettings())[0], photos)
    gains = torch.where(chance(BATCH, 0.12), 1.5 * lights.coloured(BATCH), 1.1 * lights.cast(BATCH)).exp()
    # A row of any colours at all, so that things which are lit otherwise, or shine, are corrected sensibly too.
    scenes[:, :1] = camera.unrender(decoded(rand(BATCH, 1, VIEW, 3))) / gains
    right, wrong = camera.render(scenes), camera.render(scenes * gains)
    grey = torch.full((BATCH, 1, 1, 3), MID_GREY)
    light = mid_grey_through(camera.render, camera.unrender(grey) * gains)
    preset, from_preset = Presets.random(BATCH, presets), chance(BATCH, FROM_PRESETS)
    wrong = torch.where(from_preset, preset.render(right), wrong)
    light = torch.where(from_preset, mid_grey_through(preset.render, grey), light)
    return encoded(wrong).flatten(1, 2), encoded(right).flatten(1, 2), light.view(-1, 3)


def _faults(offsets: Tensor) -> Tensor:
    """What no correction should do: flatten or reverse a ramp, tint what is nearly white, bend sharply or ripple."""
    count, step = len(offsets), 0.02
    greys = rand(count, 16, 1).expand(-1, -1, 3)
    starts = torch.cat([greys, rand(count, 32, 3)], 1) * (1 - 2 * step)
    # Towards white every channel must rise, and along one channel that one.
    along = torch.cat([torch.ones(24, 3), torch.eye(3).repeat(8, 1)])
    before, after, beyond = (lattice.applied(offsets, starts + steps * step * along, torch) for steps in range(3))
    slopes = (after - before) / step
    flat = (LEAST_SLOPE - slopes).relu() * along * (before > -0.02)
    bent = (((before - 2 * after + beyond) / step**2).abs() - SHARPEST).relu()
    whites = lattice.applied(offsets, NEAR_WHITE + (1 - NEAR_WHITE) * rand(count, 8, 1).expand(-1, -1, 3), torch)
    tint = (whites.amax(-1) - whites.amin(-1) - TINGE).relu()
    cube = offsets.view(count, *[lattice.SIDE] * 3, 3)
    ripple = sum(cube.diff(2, axis).square().mean() for axis in (1, 2, 3))
    return 30 * flat.mean() + 15 * tint.mean() + 0.3 * bent.mean() + 0.5 * ripple

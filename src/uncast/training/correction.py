"""Fit the learned correction of `uncast.correction.lattice`, on wrongly and rightly balanced renderings."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from uncast.colour.spaces import SRGB_TO_XYZ
from uncast.correction import lattice
from uncast.correction.rendering import MID_GREY, reference_grey, through
from uncast.datasets import Sample
from uncast.training.examples import Progress, stored
from uncast.training.settings import SimulatorSettings, ViewSettings
from uncast.training.simulation import lights
from uncast.training.simulation.camera import Camera, decoded, encoded
from uncast.training.simulation.chance import chance, rand, reseed, uniform
from uncast.training.simulation.photos import exposed, mid_grey_through
from uncast.training.simulation.presets import Presets
from uncast.training.simulation.scenes import balanced_scenes
from uncast.training.views import Views

BATCH, VIEW = 64, 12
FROM_PRESETS = 0.5
LEAST_SLOPE = 0.12
"""No ramp may come out flatter than this."""
NEAR_WHITE, TINGE = 0.9, 0.02
"""Greys from this stored value up should keep their channels within so much of each other."""


def fit(samples: Sequence[Sample], presets: str, steps: int, report: Progress) -> dict[str, np.ndarray]:
    """The weights, by the names of `lattice.SHAPES`."""
    torch.manual_seed(0)
    scales = {"first": 3.0, "first_bias": 0.7, "second": 0.2, "second_bias": 0.1, "last": 0.0}
    weights = {name: (torch.randn(shape) * scales[name]).requires_grad_() for name, shape in lattice.SHAPES.items()}
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.05)
    with stored(samples, 64, report) as store:
        views = Views(samples, store, ViewSettings(crop=VIEW))
        for step in range(steps):
            reseed(step)
            wrong, right, light = _renderings(views, presets, np.random.default_rng(step))
            offsets = lattice.offsets(weights, encoded(reference_grey(light)), torch)
            difference = (_difference(_applied(offsets, wrong), right) * wrong.sum(-1).gt(0.01)).mean()
            (difference + _faults(offsets)).backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            report(f"fitting, difference {difference.item():.2f}", step + 1, steps)
    return {name: weight.detach().numpy() for name, weight in weights.items()}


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


def _applied(offsets: Tensor, stored: Tensor) -> Tensor:
    return stored + lattice.shares(stored, torch) @ offsets


def _difference(result: Tensor, right: Tensor) -> Tensor:
    """Roughly ΔE2000, with a gradient everywhere."""
    clipped = torch.lerp(result.clamp(0, 1), result, 0.03)
    first, second = _lab(clipped.clamp(min=-0.05)), _lab(right)
    gap = first - second
    tolerance = 1 + 0.03 * second[..., 1:].norm(dim=-1)
    return (0.6 * gap[..., 0].square() + (1.5 * gap[..., 1].square() + gap[..., 2].square()) / tolerance**2 + 0.1).sqrt()


def _lab(stored: Tensor) -> Tensor:
    linear = ((stored + 0.055) / 1.055) ** 2.4
    x, y, z = (through(SRGB_TO_XYZ / SRGB_TO_XYZ.sum(1)[:, None], linear) + 0.004).pow(1 / 3).unbind(-1)
    return torch.stack([116 * y, 500 * (x - y), 200 * (y - z)], -1)


def _faults(offsets: Tensor) -> Tensor:
    """What no correction should do: flatten or reverse a ramp, tint what is nearly white, or ripple."""
    count, step = len(offsets), 0.02
    greys = rand(count, 16, 1).expand(-1, -1, 3)
    starts = torch.cat([greys, rand(count, 32, 3)], 1) * (1 - step)
    # Towards white every channel must rise, and along one channel that one.
    along = torch.cat([torch.ones(24, 3), torch.eye(3).repeat(8, 1)])
    before = _applied(offsets, starts)
    slopes = (_applied(offsets, starts + step * along) - before) / step
    flat = (LEAST_SLOPE - slopes).relu() * along * (before > -0.02)
    whites = _applied(offsets, uniform(count * 8, NEAR_WHITE, 1).view(count, 8, 1).expand(-1, -1, 3))
    tint = (whites.amax(-1) - whites.amin(-1) - TINGE).relu()
    cube = offsets.view(count, *[lattice.SIDE] * 3, 3)
    ripple = sum(cube.diff(2, axis).square().mean() for axis in (1, 2, 3))
    return 30 * flat.mean() + 15 * tint.mean() + 0.5 * ripple

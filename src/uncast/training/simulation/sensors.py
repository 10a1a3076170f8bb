"""Sensor RGB under other lights, from other sensors."""

from dataclasses import replace

import torch
from torch import Tensor

from uncast.training.batch import Batch, facts
from uncast.training.settings import SimulatorSettings
from uncast.training.simulation import lights
from uncast.training.simulation.camera import Camera, keeping_grey, mix
from uncast.training.simulation.chance import chance, field, normal, randn, uniform
from uncast.training.simulation.scenes import balanced_scenes, visible

DAYLIGHT = torch.tensor([0.45, 1.0, 0.67])
"""Daylight as a typical sensor sees it."""


def sensor_images(batch: Batch, settings: SimulatorSettings) -> Batch:
    count = len(batch)
    scenes, own = balanced_scenes(batch, Camera.random(count), settings)
    photos, mapped = batch.finished.view(-1, 1, 1, 1), batch.mapped.view(-1, 1, 1, 1)
    outdoors = DAYLIGHT * (0.08 * normal(count) * lights.WARMER).exp()
    light = torch.where(photos, outdoors, own)
    light = torch.where(chance(count, settings.relight), light.roll(2, 0), light)
    if settings.sensors:
        scenes, light = _on_other_sensors(scenes, light, settings.sensors)
    lamplit = chance(count, settings.lamps)
    light = light * (lights.coloured(count) * 0.7 * lamplit).exp()
    mixed = chance(count, settings.mixed) & ~mapped
    if settings.mixed:
        gains, shade = lights.mixture(scenes, mixed, lamplit)
        light, scenes = gains * light, scenes * shade
    truth = light * batch.truth / own if mapped.any() else light
    mixed = mixed | (mapped & lights.differ(torch.where(truth > 0, truth, light)) if mapped.any() else False)
    pixels = scenes * light
    if settings.darkness:
        pixels = _in_the_dark(pixels, light, settings.darkness)
    return replace(batch, pixels=pixels * visible(scenes), truth=truth, facts=facts(count, mixed=mixed))


def _on_other_sensors(scenes: Tensor, light: Tensor, variety: float) -> tuple[Tensor, Tensor]:
    """Most sensors are much alike, but a few are far off, and the network must not fail on those.

    Others come with daylight balanced already, wholly or in part, as some linear DNG files do.
    """
    count = len(scenes)
    odd, balanced = chance(count, 0.12), chance(count, 0.12 * variety)
    spread = variety * torch.where(odd, 0.35, torch.where(balanced, 0.15, 0.09))
    light = light / DAYLIGHT ** (balanced * uniform(count, 0.6, 1.3))
    light = light * (normal(count, 3) * spread * torch.tensor([1.0, 0.5, 1.0])).exp()
    paler = 0.07 * normal(count) + (odd | balanced) * uniform(count, 0, 0.15)
    crosstalk = (paler[:, 0] + 0.025 * randn(count, 3, 3)) * (1 - torch.eye(3))
    return mix(keeping_grey(variety * crosstalk), scenes).clamp_(min=0), light


def _in_the_dark(pixels: Tensor, light: Tensor, probability: float) -> Tensor:
    """Part of the frame gets next to no light. What shows there is flare, stray light or a wrong black level."""
    count, dark = len(pixels), chance(len(pixels), probability)
    lit = torch.sigmoid((field(count, tuple(pixels.shape[1:3]), 4) + uniform(count, -0.6, 0.6)) * 8)
    pixels = pixels * torch.lerp(torch.where(dark, uniform(count, -6, -3).exp(), 1), torch.ones(1), lit)
    colour = torch.lerp(light.mean((1, 2), keepdim=True), torch.ones(1), uniform(count, 0, 1.3).clamp(max=1))
    level = torch.where(dark, uniform(count, -5, -1.5).exp(), uniform(count, -9, -4).exp() * chance(count, 0.2))
    return pixels + pixels[..., 1:2].mean((1, 2), keepdim=True) * level * colour * (0.3 * normal(count, 3)).exp()

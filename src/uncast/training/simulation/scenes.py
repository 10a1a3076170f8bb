"""Take a batch back to balanced sensor RGB, and vary what it shows."""

import torch
from torch import Tensor

from uncast.correction.rendering import MID_GREY, at_luminance
from uncast.training.batch import Batch
from uncast.training.settings import SimulatorSettings
from uncast.training.simulation import lights
from uncast.training.simulation.camera import Camera
from uncast.training.simulation.chance import chance, field, normal, rectangle, uniform


def balanced_scenes(batch: Batch, camera: Camera, settings: SimulatorSettings) -> tuple[Tensor, Tensor]:
    """Each image as balanced sensor RGB, and the mean light that was divided out."""
    light = batch.truth.mean((1, 2), keepdim=True) + 1e-6
    scenes, photos = batch.pixels, batch.finished.view(-1, 1, 1, 1)
    if photos.any():
        scenes = torch.lerp(scenes, camera.unrender(scenes.clamp(0, 1)), photos.float())
        light = torch.where(photos, camera.unrender(at_luminance(light, MID_GREY).clamp(0, 1)) + 1e-4, light)
    light = light / light[..., 1:2]
    scenes = scenes / light
    if settings.collage:
        scenes = _collage(scenes, ~batch.mapped.view(-1, 1, 1, 1), settings.collage)
    return _painted(scenes, settings.paint) if settings.paint else scenes, light


def _collage(scenes: Tensor, evenly_lit: Tensor, probability: float) -> Tensor:
    """Balanced scenes share one light, so part of one can be pasted into another."""
    count, shape = len(scenes), tuple(scenes.shape[1:3])
    level = scenes.mean((1, 2, 3), keepdim=True) + 1e-6
    chosen = chance(count, probability) & evenly_lit & evenly_lit.roll(1, 0)
    others = scenes.permute(0, 3, 1, 2).roll(1, 0).permute(0, 2, 3, 1) * (level / level.roll(1, 0)).clamp(max=2)
    return torch.lerp(scenes, others, (rectangle(count, shape, 0.4, 1.2) & chosen).float())


def _painted(scenes: Tensor, probability: float) -> Tensor:
    """Most or all of the frame becomes a thing of one strong colour, such as foliage or a backdrop."""
    count, shape = len(scenes), tuple(scenes.shape[1:3])
    # Mostly greens, and never the hues of lamps and shade, which have to stay casts.
    tint = uniform(count, 0.4, 0.9) * torch.where(chance(count, 0.7), 1.0, -0.7)
    colour = tint * lights.GREENER + (0.2 + 0.4 * normal(count)).clamp(-0.7, 0.7) * lights.WARMER
    colour = (colour - colour.amax(-1, keepdim=True)).exp()
    plain = torch.lerp(scenes, scenes.mean(-1, keepdim=True), uniform(count, 0.6, 0.95))
    covered = (field(count, shape, 4) > uniform(count, -3, -0.2)) & chance(count, probability)
    return torch.lerp(scenes, plain * colour, covered.float())


def visible(pixels: Tensor) -> Tensor:
    """1 where pixels are kept. Extra holes stop the shape of a masked target from giving the dataset away."""
    count, shape = len(pixels), tuple(pixels.shape[1:3])
    return pixels.sum(-1, keepdim=True).sign() * ~(rectangle(count, shape, 0.1, 0.5) & chance(count, 0.15))

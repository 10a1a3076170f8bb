"""Make new training images out of a batch: other lights, other sensors, mixed light, and wrongly balanced photos."""

from dataclasses import replace

import torch
from torch import Tensor

from uncast.correction.rendering import SENSOR_LIKE, light_from_working, through, untone
from uncast.training.recipe import Recipe
from uncast.training.simulation import lights
from uncast.training.simulation.camera import (
    Camera,
    compressed,
    extremes,
    keeping_grey,
    mix,
    softened,
    with_white_highlights,
)
from uncast.training.simulation.chance import chance, field, normal, rand, randn, rectangle, reseed, uniform
from uncast.training.views import Batch

DAYLIGHT = torch.tensor([0.45, 1.0, 0.67])
"""Daylight as a typical sensor sees it."""
LEFT_ALONE = 0.35, 0.15
"""The share that get no cast: of everyday photos, and of those rendered from sensor RGB."""


def simulate(batch: Batch, recipe: Recipe, seed: int = 0) -> Batch:
    reseed(seed)
    if recipe.simulate != "nothing":
        batch = (_sensor_images if recipe.simulate == "sensor" else _photos)(batch, recipe)
    if recipe.colour:
        gains = 1 + recipe.colour * (2 * rand(len(batch.pixels), 1, 1, 3) - 1)
        batch = replace(batch, pixels=batch.pixels * gains, truth=batch.truth * gains)
    return batch


def _scenes(batch: Batch, camera: Camera, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """Each image as balanced sensor RGB, and its mean light."""
    count, shape = len(batch.pixels), tuple(batch.pixels.shape[1:3])
    light = batch.truth.mean((1, 2), keepdim=True) + 1e-6
    light = light / light[..., 1:2]
    scenes = batch.pixels / light
    photos = batch.finished
    if photos.any():
        own = Camera(*(setting[photos] for setting in vars(camera).values()))
        scenes[photos] = own.unrender(scenes[photos].clamp(0, 1))
    if recipe.collage:  # Balanced scenes share one light, so part of one can be pasted into another.
        level = scenes.mean((1, 2, 3), keepdim=True) + 1e-6
        pasted = rectangle(count, shape, 0.4, 1.2) & chance(count, recipe.collage) & ~batch.mixed.view(-1, 1, 1, 1)
        pasted &= ~batch.mixed.roll(1).view(-1, 1, 1, 1)
        scenes = torch.where(pasted, scenes.roll(1, 0) * (level / level.roll(1, 0)), scenes)
    return _painted(scenes, recipe.paint) if recipe.paint else scenes, light


def _painted(scenes: Tensor, probability: float) -> Tensor:
    """Most or all of the frame becomes a thing of one strong colour, such as foliage or a backdrop."""
    count, shape = len(scenes), tuple(scenes.shape[1:3])
    # Mostly greens, and never the hues of lamps and shade, which have to stay casts.
    tint = uniform(count, 0.4, 0.9) * torch.where(chance(count, 0.7), 1.0, -0.7)
    colour = tint * lights.GREENER + (0.2 + 0.4 * normal(count)).clamp(-0.7, 0.7) * lights.WARMER
    colour = (colour - colour.amax(-1, keepdim=True)).exp()
    plain = torch.lerp(scenes, scenes.mean(-1, keepdim=True), uniform(count, 0.6, 0.95))
    covered = (field(count, shape, 4) > uniform(count, -3, -0.2)) & chance(count, probability)
    return torch.where(covered, plain * colour, scenes)


def _holes(pixels: Tensor) -> Tensor:
    """Where to keep pixels. Extra holes stop the shape of a masked target from giving the dataset away."""
    count, shape = len(pixels), tuple(pixels.shape[1:3])
    return (pixels.sum(-1, keepdim=True) > 0) & ~(rectangle(count, shape, 0.1, 0.5) & chance(count, 0.3))


def _sensor_images(batch: Batch, recipe: Recipe) -> Batch:
    count = len(batch.pixels)
    scenes, own = _scenes(batch, Camera.random(count), recipe)
    photos, measured = batch.finished.view(-1, 1, 1, 1), batch.mixed.view(-1, 1, 1, 1)
    outdoors = DAYLIGHT * (0.08 * normal(count) * lights.WARMER).exp()
    light = torch.where(photos, outdoors, own)
    light = torch.where(chance(count, recipe.relight), light.roll(2, 0), light)
    if recipe.sensors:
        # Most sensors are much alike, but a few are far off, and the network must not fail on those.
        # Others come with daylight balanced already, wholly or in part, as some linear DNG files do.
        odd, balanced = chance(count, 0.12), chance(count, 0.12 * recipe.sensors)
        spread = recipe.sensors * torch.where(odd, 0.35, torch.where(balanced, 0.15, 0.09))
        light = light / DAYLIGHT ** (balanced * uniform(count, 0.6, 1.3))
        light = light * (normal(count, 3) * spread * torch.tensor([1.0, 0.5, 1.0])).exp()
        saturation = (0.07 * normal(count) + (odd | balanced) * uniform(count, 0, 0.15))[:, 0] + 0.025 * randn(
            count, 3, 3
        )
        scenes = mix(keeping_grey(recipe.sensors * saturation * (1 - torch.eye(3))), scenes).clamp_(min=0)
    if recipe.mixed:
        gains, shade = lights.mixture(scenes, recipe.mixed)
        light, scenes = light * torch.where(measured, 1, gains), scenes * shade
    truth = light if not batch.mixed.any() else light * batch.truth / own
    pixels = _in_the_dark(scenes * light, light, recipe.darkness) if recipe.darkness else scenes * light
    return replace(batch, pixels=pixels * _holes(scenes), truth=truth)


def _in_the_dark(pixels: Tensor, light: Tensor, probability: float) -> Tensor:
    """Part of the frame gets next to no light. What shows there is flare, stray light or a wrong black level."""
    count, dark = len(pixels), chance(len(pixels), probability)
    lit = torch.sigmoid((field(count, tuple(pixels.shape[1:3]), 4) + uniform(count, -0.6, 0.6)) * 8)
    pixels = pixels * torch.lerp(torch.where(dark, uniform(count, -6, -3).exp(), 1), torch.ones(1), lit)
    colour = torch.lerp(light.mean((1, 2), keepdim=True), torch.ones(1), uniform(count, 0, 1.3).clamp(max=1))
    level = torch.where(dark, uniform(count, -5, -1.5).exp(), uniform(count, -9, -4).exp() * chance(count, 0.2))
    return pixels + pixels[..., 1:2].mean((1, 2), keepdim=True) * level * colour * (0.3 * normal(count, 3)).exp()


def _photos(batch: Batch, recipe: Recipe) -> Batch:
    count = len(batch.pixels)
    photos = batch.finished.view(-1, 1, 1, 1)
    camera = Camera.random(count, plain=photos & chance(count, 0.25))
    scenes, _ = _scenes(batch, camera, recipe)
    camera, blown = camera.varied(), scenes.sum(-1, keepdim=True) == 0
    keep = _holes(scenes)
    # No real light is even, and a slight unevenness hides greys that an editor made exactly neutral.
    scenes = scenes * (field(count, tuple(scenes.shape[1:3]), 4, 3) * uniform(count, -0.01, 0.03).clamp(0)).exp()
    bright = scenes[:, ::3, ::3, 1].flatten(1).quantile(0.95, dim=1).clamp(min=1e-4).view(-1, 1, 1, 1)
    scenes = scenes * torch.where(photos, (0.25 * normal(count) - 0.1).exp(), uniform(count, -1.9, 0.3).exp() / bright)
    # Photos that are dark are often of lamps left warm. Without these, darkness would mean "leave it".
    gloom = field(count, tuple(scenes.shape[1:3]), 3) * 0.7 - uniform(count, 0.5, 1.8)
    gloomy = uniform(count, 0, 1) < torch.where(photos, 0.2, 0.3)
    scenes = scenes * (gloom * gloomy).exp()
    usual = lights.cast(count) * (uniform(count, 0, 1) > torch.where(photos, *LEFT_ALONE))
    gains = torch.where(gloomy & chance(count, 0.35), lights.lamp(count), usual).exp()
    if recipe.mixed:
        spatial, shade = lights.mixture(scenes, recipe.mixed)
        gains, scenes = gains * spatial, scenes * shade
    wrong = camera.render(scenes * gains)
    # The truth is the light whose removal comes closest to the right rendering. No gains undo a camera exactly.
    overall = gains.log().mean((1, 2), keepdim=True).exp()
    few = scenes[:, ::2, ::2]
    cast, right = (camera.render(few * g) for g in (overall, 1))
    weights = keep[:, ::2, ::2] * (0.02 + (extremes(cast)[1] < 0.95))  # A clipped pixel understates the cast.
    truth = light_from_working(_typical(cast, weights) / _typical(right, weights) * (gains / overall) ** 1.15)
    pixels = compressed(with_white_highlights(softened(wrong, (~blown).float()), blown))
    return replace(batch, pixels=pixels * (keep & (extremes(pixels)[0] < 0.98)), truth=truth)


def _typical(photo: Tensor, weights: Tensor) -> Tensor:
    """The mean colour in the working space, taken over square roots so that highlights do not rule it."""
    return (through(SENSOR_LIKE, untone(photo)).sqrt() * weights).mean((1, 2), keepdim=True).square() + 1e-8

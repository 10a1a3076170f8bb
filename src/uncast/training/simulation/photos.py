"""Finished photos: some as their cameras left them, most with a wrong white balance, and a few under a veil."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from uncast.colour.spaces import LUMINANCE
from uncast.correction.rendering import MID_GREY, through
from uncast.training.batch import UNKNOWN, Batch, facts, joined
from uncast.training.settings import SimulatorSettings
from uncast.training.simulation import lights, veils
from uncast.training.simulation.camera import Camera, extremes
from uncast.training.simulation.chance import chance, field, normal, rand, uniform
from uncast.training.simulation.finishing import as_previewed, framed, softened, with_white_highlights
from uncast.training.simulation.presets import Presets
from uncast.training.simulation.scenes import balanced_scenes, visible

MEANT = 1.3
"""How many times as often photos from sets that are fine are shown as shot. So a landscape's or a sunset's colour gets
more benefit of the doubt than a room's."""
FROM_PRESETS = 0.3
"""The share of casts that come from real presets, where a recipe names them."""


def photos(batch: Batch, settings: SimulatorSettings, with_maps: bool) -> Batch:
    draw = rand(len(batch))
    underwater = batch.fact("water") > 0
    veiled = batch.finished & batch.simulated & ~underwater & (draw < settings.veils)
    share_as_shot = settings.as_shot * (1 + (MEANT - 1) * batch.fact("fine"))
    as_shot = batch.finished & ~underwater & ~veiled & (~batch.simulated | (draw < settings.veils + share_as_shot))
    rendered = ~(underwater | veiled | as_shot)
    makers: list[tuple[Tensor, Callable[[Batch], Batch]]] = [
        (underwater, veils.real_water),
        (veiled, veils.simulated),
        (as_shot, _as_shot),
        (rendered, lambda part: _rendered(part, settings, with_maps)),
    ]
    batch = joined([make(batch[chosen]) for chosen, make in makers if chosen.any()])
    seen = visible(batch.pixels)
    pixels = framed(softened(batch.pixels, batch.pixels.sum(-1, keepdim=True).sign()))
    return replace(batch, pixels=as_previewed(pixels, seen))


def _as_shot(batch: Batch) -> Batch:
    """Real casts and real sunsets. Without these, being simulated would be a sign of needing correction."""
    darkest, brightest = extremes(batch.truth.mean((1, 2), keepdim=True))
    fine = brightest < 1.001 * darkest
    # A light is learned from photos that have one. Those that are fine would only teach it to answer "none".
    known = facts(len(batch), fine=fine, mixed=_mixed(batch, torch.zeros_like(fine)))
    return replace(batch, truth=batch.truth * ~fine, facts=known)


def _rendered(batch: Batch, settings: SimulatorSettings, with_maps: bool) -> Batch:
    count = len(batch)
    photos = batch.finished.view(-1, 1, 1, 1)
    camera = Camera.random(count, plain=photos & chance(count, 0.2))
    scenes, _ = balanced_scenes(batch, camera, settings)
    seen = scenes.sum(-1, keepdim=True).sign()
    scenes, gloomy = exposed(scenes, photos)

    mapped = batch.mapped.view(-1, 1, 1, 1)
    mixed = chance(count, settings.mixed) & ~mapped
    spatial, shade = lights.mixture(scenes, mixed, chance(count, 0.2))
    if mapped.any():
        own = torch.where(mapped & (batch.truth > 0), batch.truth / batch.truth.mean((1, 2), keepdim=True), 1)
        spatial, scenes, mixed = spatial * own, scenes / own, mixed | lights.differ(own)
    fine = chance(count, settings.uncast) & ~mixed
    from_preset = chance(count, FROM_PRESETS if settings.presets else 0) & ~fine & ~mixed
    cast = torch.where(gloomy & chance(count, 0.45), lights.lamp(count), lights.cast(count))
    gains = (cast * ~(fine | from_preset)).exp()
    # A camera's own balance lies somewhere between the lights, and is often on the coolest, which is daylight.
    balance = torch.where(chance(count, 0.4), lights.somewhere(spatial), 1 / gains.sqrt())
    balance = torch.where(chance(count, 0.35), lights.coolest(spatial), balance)
    gains, scenes = spatial * torch.where(mixed, 1 / balance, gains), scenes * shade
    overall = gains if with_maps else lights.harmless(gains)

    camera = camera.varied()
    pixels = camera.render(scenes * gains)
    grey = camera.unrender(torch.full((count, 1, 1, 3), MID_GREY))
    truth = mid_grey_through(camera.render, overall * grey)
    if from_preset.any():
        chosen = from_preset.flatten()
        presets = Presets.random(int(chosen.sum()), settings.presets)
        pixels[chosen] = presets.render(pixels[chosen])
        truth[chosen] = mid_grey_through(presets.render, truth[chosen])
    pixels = with_white_highlights(pixels, seen == 0).add_(1e-6) * seen
    return replace(batch, pixels=pixels, truth=truth, facts=facts(count, fine=fine, mixed=_mixed(batch, mixed)))


def _mixed(batch: Batch, given: Tensor) -> Tensor:
    """Whether the light is mixed. Many an everyday photo's is already, so only those meant as they are count as not."""
    is_even = ~batch.finished | (batch.fact("fine") > 0)
    return torch.where(given.flatten(), 1, torch.where(is_even, 0, UNKNOWN))


def exposed(scenes: Tensor, photos: Tensor) -> tuple[Tensor, Tensor]:
    """The scenes at new exposures, and which of them were made gloomy."""
    count, shape = len(scenes), tuple(scenes.shape[1:3])
    bright = scenes[:, ::4, ::4, 1].flatten(1).quantile(0.95, dim=1).clamp(min=1e-4).view(-1, 1, 1, 1)
    exposure = torch.where(photos, 0.2 * normal(count) - 0.15, uniform(count, -2.1, 0) - bright.log())
    # No real light is even, and a slight unevenness hides greys that an editor made exactly neutral.
    unevenness = field(count, shape, 4, 3) * uniform(count, -0.02, 0.03).clamp(0)
    # Photos that are dark are often of lamps left warm. Without these, darkness would mean "leave it".
    gloom = field(count, shape, 3) * 0.8 - uniform(count, 0.6, 2.5)
    gloomy = chance(count, 0.22)
    return scenes * (unevenness + (exposure + gloom * gloomy)).exp(), gloomy


def mid_grey_through(render: Callable[[Tensor], Tensor], grey: Tensor) -> Tensor:
    """A finished photo's light: what `render` makes of `grey`, at the exposure at which that is mid grey."""
    for _ in range(2):
        grey = grey * (MID_GREY / through(LUMINANCE[None], render(grey)).clamp(min=0.05)) ** 0.85
    return render(grey).clamp(min=1e-3)

"""Water and faded prints, from their physics; and fog, sepia and matte looks, which resemble them but are meant."""

from dataclasses import replace

import torch
from torch import Tensor

from uncast.training.batch import UNKNOWN, Batch, facts
from uncast.training.simulation.camera import Camera, decoded, encoded, keeping_grey, mix
from uncast.training.simulation.chance import chance, field, normal, rand, uniform

OPEN_WATER = torch.tensor([0.3, 0.9, 1.8])
"""The colour that people like the sea behind a subject to keep."""
OCEAN, LAGOON, COAST = torch.tensor([[0.3, 0.12, 0.025], [0.3, 0.055, 0.045], [0.34, 0.14, 0.32]])
"""Attenuation per metre in blue, turquoise and green water, after Jerlov's types."""


def dive(photo: Tensor) -> tuple[Tensor, Tensor]:
    """The photo as if taken under water, perhaps before open sea; and what a good correction would make of that."""
    count, shape = len(photo), tuple(photo.shape[1:3])
    mean = photo.mean((1, 2), keepdim=True) + 1e-4
    photo = (photo * (mean[..., 1:2] / mean) ** 0.8).clamp(0, 1)  # Things on land are warmer than a sea bed.
    blueness = uniform(count, -1, 1)
    attenuation = LAGOON + blueness.relu() * (OCEAN - LAGOON) + (-blueness).relu() * (COAST - LAGOON)
    attenuation = attenuation * (0.15 * normal(count, 3)).exp()
    is_open = uniform(count, 0, 1) < 0.45 + 0.6 * blueness  # Blue water is deep, and mostly empty.
    far = torch.sigmoid((field(count, shape, 4) + uniform(count, -0.4, 1.3)) * 10) * is_open
    glow = (0.4 * normal(count) + 0.7 * field(count, shape, 2)).exp()

    camera = Camera.random(count, plain=chance(count, 0.5))  # Water acts before the camera's matrix and curve.
    near, daylight = _through_water(camera.unrender(photo), attenuation)
    sea = daylight * (-4 * attenuation).exp()
    sea = sea * glow * (near.mean((1, 2, 3), keepdim=True) / sea.mean(-1, keepdim=True))
    seen = torch.lerp(near, sea, far) * (0.15 * normal(count, 3)).exp()
    exposure = uniform(count, 0.05, 0.35) / seen[..., 1:].mean((1, 2, 3), keepdim=True)
    return camera.render(seen * exposure), torch.lerp(photo, mean[..., 1:2] * glow * OPEN_WATER, far).clamp(0, 1)


def _through_water(scene: Tensor, attenuation: Tensor) -> tuple[Tensor, Tensor]:
    """What reaches the camera, with backscatter (Akkaynak and Treibitz 2018), and the daylight at that depth."""
    count = len(scene)
    daylight = (-attenuation * uniform(count, 1.5, 10)).exp()
    daylight = daylight / daylight.amax(-1, keepdim=True)
    distance = uniform(count, 0.5, 4) * (_depth(scene) * uniform(count, 0.1, 0.8)).exp()
    direct = scene * daylight * (distance * -attenuation).exp()
    haze = 1 - (distance * -uniform(count, 0.03, 0.3)).exp()
    return direct + haze * (daylight * (-2 * attenuation).exp() * uniform(count, 0.1, 0.6)), daylight


def _depth(photo: Tensor) -> Tensor:
    return field(len(photo), tuple(photo.shape[1:3]), 3)


def faded(photo: Tensor) -> Tensor:
    """Cyan, magenta and yellow dyes that fade at their own rates, on paper that yellows, through a scanner."""
    count = len(photo)
    usual = torch.tensor([1.0, 0.35, 0.6])  # Cyan goes first in the dark. In the light, any may.
    loss = torch.where(chance(count, 0.55), usual * (0.25 * normal(count, 3)).exp(), rand(count, 1, 1, 3) ** 1.3)
    loss = loss / loss.amax(-1, keepdim=True)
    # One dye must outlast another. A print that fades evenly has a matte look, and no cast.
    loss = loss * (1 - 0.5 * (loss == loss.amin(-1, keepdim=True)))
    left = 1 - loss * uniform(count, 0.25, 0.75)
    density = -(photo + uniform(count, 0.003, 0.015)).log()
    impurity = keeping_grey(uniform(count, 0, 0.12)[:, 0] * (1 - torch.eye(3)))
    dyes = mix(impurity.inverse(), density) * left
    stain = uniform(count, 0, 0.7) * torch.tensor([0.15, 0.4, 1.0]) * (0.3 * normal(count, 3)).exp()
    reflectance = (-(mix(impurity, dyes) + stain)).exp()
    flare = uniform(count, -0.06, 0.06).clamp(0)
    scan = ((reflectance + flare) / (1 + flare) * uniform(count, 0.75, 1.05)).clamp_(0, 1)
    return torch.where(chance(count, 0.65), scan, _rescanned(photo, loss))


def _rescanned(photo: Tensor, loss: Tensor) -> Tensor:
    """The same through scanning software that has curves of its own: all that is sure is that each channel shrinks."""
    count = len(photo)
    black = uniform(count, 0, 0.15) + loss * uniform(count, 0.13, 0.4)
    white = 1 - uniform(count, 0, 0.25) * (torch.tensor([0.2, 0.5, 1.0]) + 0.3 * normal(count, 3)).clamp(0)
    power = (0.12 * normal(count, 3) - uniform(count, 0, 0.3) * loss).exp()
    stored = encoded(photo)
    stored = torch.lerp(stored, stored.mean(-1, keepdim=True), uniform(count, 0, 0.3))
    return decoded(black + (white - black) * (stored + 1e-3) ** power)


def _styled(photo: Tensor) -> Tensor:
    """Fog, a matte look with faintly tinted blacks, or a toned monochrome."""
    count = len(photo)
    haze = 1 - (-uniform(count, 0.1, 1.5) * (0.6 * _depth(photo)).exp()).exp()
    sky = uniform(count, 0.3, 0.8) * (0.05 * normal(count) * torch.tensor([1.0, 0.0, -1.0])).exp()
    foggy = torch.lerp(photo, sky, haze)
    stored = encoded(photo)
    brown = uniform(count, 0.3, 1.4) * torch.tensor([0.15, 0.0, -0.25]) + 0.025 * normal(count, 3)
    grey = stored.mean(-1, keepdim=True) + 1e-4
    toned = torch.lerp(grey * (1 + brown), grey ** (1 - 1.3 * brown), uniform(count, -0.3, 1.3).clamp(0, 1))
    sepia = chance(count, 0.6)
    stored = torch.where(sepia, toned.clamp(max=1), stored)
    black = (uniform(count, 0.04, 0.22) * (0.12 * normal(count, 3)).exp()) * (~sepia | chance(count, 0.5))
    matte = decoded(black + stored * (uniform(count, 0.85, 1) - black))
    return torch.where(chance(count, 0.18), foggy, matte)


def simulated(batch: Batch) -> Batch:
    count = len(batch)
    holes = batch.pixels.sum(-1, keepdim=True) == 0
    photo = (batch.pixels + holes).clamp(0, 1)  # A photo's holes are mostly its blown highlights.
    draw = uniform(count, 0, 1)
    water, fading = draw < 0.12, draw > 0.55
    pixels = torch.where(water, dive(photo)[0], torch.where(fading, faded(photo), _styled(photo)))
    fine = torch.where(water | fading, UNKNOWN, 1)
    known = facts(count, fine=fine, mixed=UNKNOWN, water=water, faded=fading)
    return replace(batch, pixels=pixels, truth=batch.truth * 0, facts=known)


def real_water(batch: Batch) -> Batch:
    """Photos of the sea's creatures. Those with a fair share of red were taken in air or with a flash."""
    red, green, blue = batch.pixels.sqrt().mean((1, 2)).unbind(-1)
    redness = red / torch.maximum(green, blue).clamp(min=1e-6)
    water = torch.where((redness < 0.72) & (green > 1.15 * red), 1, torch.where(redness > 0.95, 0, UNKNOWN))
    known = facts(len(batch), fine=UNKNOWN, mixed=UNKNOWN, water=water)
    return replace(batch, truth=batch.truth * 0, facts=known)

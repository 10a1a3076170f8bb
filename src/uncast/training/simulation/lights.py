"""Random casts, and random ways for up to three lights to share a frame."""

import math

import torch
from torch import Tensor

from uncast.training.batch import planar
from uncast.training.simulation.chance import chance, field, normal, rand, rectangle, uniform

WARMER = torch.tensor([0.68, 0.0, -1.0])
"""How log sensor RGB moves along the black-body line. From daylight to tungsten is about 0.8 of this."""
GREENER = torch.tensor([-1.0, 0.0, -1.0])
PLAINLY_MIXED = 0.05
"""The spread of log chroma over a frame from which its light counts as mixed."""
OVERSHOOT = 0.15
"""How far past neutral, in log chroma, one light for a whole frame may take a part that is lit otherwise."""


def cast(count: int) -> Tensor:
    """Log gains of a wrong white balance: mostly warm or cool, and now and then of any hue."""
    size = torch.where(chance(count, 0.55), uniform(count, 0.0, 0.45), uniform(count, 0.25, 1.1))
    warmth = size * torch.where(chance(count, 0.55), 1.0, -0.9)
    tint = normal(count) * torch.where(chance(count, 0.1), 0.16, 0.045)
    return torch.where(chance(count, 0.1), coloured(count), warmth * WARMER + tint * GREENER)


def lamp(count: int) -> Tensor:
    """Log gains of a deep tungsten cast, which in real photos leans to red."""
    return uniform(count, 0.5, 1.45) * WARMER + (0.09 * normal(count) - 0.09) * GREENER


def coloured(count: int) -> Tensor:
    """Log gains of a stage or party light, of any hue."""
    hue = uniform(count, 0, 2 * math.pi) + torch.arange(3) * (2 * math.pi / 3)
    return uniform(count, 0.15, 0.65) * hue.cos()


def mixture(pixels: Tensor, mixed: Tensor, party: Tensor) -> tuple[Tensor, Tensor]:
    """(N, H, W, 3) gains for lights that differ over the frame, and (N, H, W, 1) shade that goes with them.

    Both are 1 but for the images that are `mixed`. Those that are also at a `party` get coloured lights.
    """
    gains, shade = torch.ones_like(planar(pixels)), torch.ones(*pixels.shape[:3], 1)
    chosen = mixed.flatten()
    if chosen.any():
        gains[chosen], shade[chosen] = _lights(pixels.sum(-1, keepdim=True)[chosen], party[chosen])
    return gains, shade


def _lights(brightness: Tensor, party: Tensor) -> tuple[Tensor, Tensor]:
    count = len(brightness)
    shading = (brightness / brightness.mean((1, 2), keepdim=True).clamp(min=1e-6) + 0.05).log()
    shading = shading - shading.mean((1, 2), keepdim=True)
    gains, shade = torch.ones(count, 3, *brightness.shape[1:3]).permute(0, 2, 3, 1), torch.ones(1)
    for present in (chance(count, 1), chance(count, 0.3)):
        shadow = chance(count, 0.2)
        share = _share(shading, shadow) * present
        warmth = uniform(count, 0.25, 1.0) * normal(count).sign() + 0.1 * normal(count)
        colour = torch.where(party, 1.4 * coloured(count), warmth * WARMER + 0.03 * normal(count) * GREENER)
        gains = torch.lerp(gains, colour.clamp(-1.1, 1.1).exp(), share)
        shade = shade * (1 - share * shadow * uniform(count, 0.2, 0.7)) * (share * normal(count) * 0.5).exp()
    return gains / gains.log().mean((1, 2), keepdim=True).exp(), shade


def _share(shading: Tensor, shadow: Tensor) -> Tensor:
    """Where a light falls: by region, by the picture's own shading, or in a cast `shadow` with a sharp edge.

    Colour has no say, or a network would learn to take objects for lights.
    """
    count, shape = len(shading), tuple(shading.shape[1:3])
    layout = field(count, shape, 2) + field(count, shape, 4) * uniform(count, 0, 0.8)
    layout = layout + field(count, shape, 7) * uniform(count, -0.3, 0.6).clamp(0)
    layout = layout + rectangle(count, shape, 0.3, 1.2) * normal(count) * chance(count, 0.3)
    # Each light gets a fair part of the frame, and they differ plainly. Faint mixtures teach timid maps.
    layout = 0.7 * (layout - layout.mean((1, 2), keepdim=True)) / layout.std((1, 2), keepdim=True)
    layout = layout + shading * normal(count) * 0.6 * (chance(count, 0.6) & ~shadow)
    sharpness = torch.where(shadow, uniform(count, 4, 25), uniform(count, 1, 4))
    share = torch.sigmoid((layout + 0.4 * normal(count)) * sharpness)
    bounce = uniform(count, 0, 0.25)  # Walls carry a little of each light everywhere.
    return torch.lerp(share, share.mean((1, 2), keepdim=True), bounce)


def somewhere(gains: Tensor) -> Tensor:
    """(N, 1, 1, 3): the light at one place in each frame."""
    row, column = (rand(2) * torch.tensor(gains.shape[1:3])).long()
    return gains[:, row, column, None, None]


def coolest(gains: Tensor) -> Tensor:
    """(N, 1, 1, 3): the bluest light in each frame."""
    some = gains[:, ::8, ::8].flatten(1, 2)
    return some[torch.arange(len(some)), (some[..., 2] / some[..., 0]).argmax(1), None, None]


def differ(gains: Tensor) -> Tensor:
    """(N, 1, 1, 1): whether the light plainly differs over each frame."""
    log = gains[:, ::4, ::4].log()
    return (log - log.mean(-1, keepdim=True)).std((1, 2), keepdim=True).norm(dim=-1, keepdim=True) > PLAINLY_MIXED


def harmless(gains: Tensor) -> Tensor:
    """(N, 1, 1, 3): the mean light, or as much of it as can go without turning a part of the frame the other way."""
    log = gains[:, ::4, ::4].log()
    level = log.mean((1, 2, 3), keepdim=True)
    chroma = log - log.mean(-1, keepdim=True)
    mean = chroma.mean((1, 2), keepdim=True)
    size = mean.norm(dim=-1, keepdim=True) + 1e-9
    least = (chroma * (mean / size)).sum(-1).flatten(1).quantile(0.08, dim=1).view(-1, 1, 1, 1)
    return (level + mean * ((least.clamp(min=0) + OVERSHOOT) / size).clamp(max=1)).exp()

"""Random casts, and random ways for up to three lights to share a frame."""

import torch
from torch import Tensor

from uncast.training.simulation.chance import chance, field, normal, rectangle, uniform

WARMER = torch.tensor([0.68, 0.0, -1.0])
"""How log sensor RGB moves along the black-body line. From daylight to tungsten is about 0.8 of this."""
GREENER = torch.tensor([-1.0, 0.0, -1.0])


def cast(count: int) -> Tensor:
    """Log gains of a wrong white balance: mostly warm or cool, and now and then of any hue, as under LEDs or water."""
    size = torch.where(chance(count, 0.5), uniform(count, 0.05, 0.5), uniform(count, 0.3, 1.1))
    warmth = size * torch.where(chance(count, 0.55), 1.0, -0.9)
    tint = normal(count) * torch.where(chance(count, 0.12), 0.22, 0.055)
    return warmth * WARMER + tint * GREENER


def lamp(count: int) -> Tensor:
    """Log gains of a deep tungsten cast, which in real photos leans to red."""
    return uniform(count, 0.45, 1.15) * WARMER + (0.07 * normal(count) - 0.04) * GREENER


def mixture(pixels: Tensor, probability: float) -> tuple[Tensor, Tensor]:
    """(N, H, W, 3) gains for lights that differ over the frame, and (N, H, W, 1) shade that goes with them.

    The second and third lights each take their share by region, by the picture's own shading, or in a cast shadow
    with a sharp edge. Colour has no say, or a network would learn to take objects for lights.
    """
    count, shape = len(pixels), tuple(pixels.shape[1:3])
    brightness = pixels.sum(-1, keepdim=True)
    shading = (brightness / brightness.mean((1, 2), keepdim=True).clamp(min=1e-6) + 0.05).log()
    shading = shading - shading.mean((1, 2), keepdim=True)
    active = chance(count, probability)
    gains, shade = torch.ones(count, 1, 1, 3), torch.ones(count, 1, 1, 1)
    for present in (active, active & chance(count, 0.3)):
        layout = field(count, shape, 2) + field(count, shape, 4) * uniform(count, 0, 0.8)
        layout = layout + field(count, shape, 7) * uniform(count, -0.3, 0.6).clamp(0)
        layout = layout + rectangle(count, shape, 0.3, 1.2) * normal(count) * chance(count, 0.4)
        # Each light gets a fair part of the frame, and they differ plainly. Faint mixtures teach timid maps.
        layout = 0.7 * (layout - layout.mean((1, 2), keepdim=True)) / layout.std((1, 2), keepdim=True)
        shadow = chance(count, 0.25)
        layout = layout + shading * normal(count) * 0.6 * (chance(count, 0.6) & ~shadow)
        sharpness = torch.where(shadow, uniform(count, 5, 30), uniform(count, 1, 5))
        share = torch.sigmoid((layout + 0.4 * normal(count)) * sharpness) * present
        warmth = uniform(count, 0.25, 0.9) * normal(count).sign() + 0.15 * normal(count)
        colour = warmth * WARMER + normal(count) * torch.where(chance(count, 0.2), 0.2, 0.03) * GREENER
        gains = torch.lerp(gains, colour.clamp(-1.1, 1.1).exp(), share)
        shade = shade * (1 - share * shadow * uniform(count, 0.2, 0.7)) * (share * normal(count) * 0.5).exp()
    return gains / gains.log().mean((1, 2), keepdim=True).exp(), shade

"""What all networks have in common."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn


@dataclass
class Prediction:
    light: Tensor
    """(N, h, w, 3), of any length."""
    trained: list[tuple[float, Tensor]] = field(default_factory=list)
    """The lights that the loss is taken on, each with its weight. By default, `light`."""
    error: Tensor | None = None
    """(N,): the expected error in degrees."""
    attention: Tensor | None = None
    """(N, h, w): each cell's share in the estimate."""
    facts: Tensor | None = None
    """(N, len(FACTS)): the log odds of each."""


class Network(nn.Module):
    """Takes (N, H, W, 3) linear pixels with 0 at holes, at any exposure, and gives a `Prediction`."""

    head: nn.Module
    """The new layers on top of a pretrained body."""
    additions: tuple[str, ...] = ()
    """How the names start of the weights that a model to go on from may lack."""


def displayed(pixels: Tensor) -> Tensor:
    """(N, 3, H, W) from 0 to 1, exposed and gamma-encoded like the photos that backbones were pretrained on."""
    level = pixels.square().mean((1, 2, 3), keepdim=True).sqrt() * 3 + 1e-12
    exposed = pixels / torch.maximum(level, pixels.amax((1, 2, 3), keepdim=True) / 2)
    # Scaling a bright pixel down, rather than clipping it, keeps its colour.
    return ((exposed / exposed.amax(-1, keepdim=True).clamp(min=1)) ** (1 / 2.2)).permute(0, 3, 1, 2)


def standardised(picture: Tensor, mean: tuple[float, ...], spread: tuple[float, ...]) -> Tensor:
    return (picture - picture.new_tensor(mean).view(3, 1, 1)) / picture.new_tensor(spread).view(3, 1, 1)


def exactly(layer: nn.Module, features: Tensor) -> Tensor:
    """Run a last layer in float32: bfloat16 would round a light by a fifth of a degree."""
    with torch.autocast(features.device.type, enabled=False):
        return layer(features.float())


def neutral_start(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    """Make a last layer begin by answering white."""
    assert layer.bias is not None
    nn.init.normal_(layer.weight, std=1e-3)
    nn.init.ones_(layer.bias)
    return layer

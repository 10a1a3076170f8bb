"""Losses between lights, one value per cell. L1 to L4 are numbered as in Sidorov."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import normalize

from uncast.core.metrics import angle
from uncast.correction.rendering import light_to_working


def error(light: Tensor, truth: Tensor) -> Tensor:
    """The angle in radians. Its gradient at zero error is 0, and a light of length 0 counts as neutral."""
    return angle(light + 1e-9, truth, torch)


def reproduction(light: Tensor, truth: Tensor) -> Tensor:
    """How far from neutral a grey in a finished photo comes out (after Finlayson and Zakizadeh 2014)."""
    grey = light_to_working(truth) / light_to_working(light.clamp(min=1e-4))
    return error(grey, torch.ones_like(grey))


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "l1": error,
    "l2": lambda light, truth: 2 * torch.sin(error(light, truth) / 2) ** 2,  # 1 - cos, without the cancellation
    "l3": lambda light, truth: torch.sin(error(light, truth)) ** 2,
    "l4": lambda light, truth: torch.sin(error(light, truth)),
    "mse": lambda light, truth: (light - 3**0.5 * normalize(truth, dim=-1)).square().mean(-1),
    "reproduction": reproduction,
}

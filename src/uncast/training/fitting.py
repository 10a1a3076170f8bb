"""Fit the small networks that run in NumPy: the correction for finished photos, and the measure of a veil."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from uncast.colour.spaces import SRGB_TO_XYZ
from uncast.correction.rendering import through
from uncast.training.examples import Progress

type Loss = Callable[[dict[str, Tensor], int], Tensor]
"""Of the weights, at a step."""


def fitted(
    shapes: Mapping[str, tuple[int, ...]], first_scale: float, loss: Loss, steps: int, report: Progress
) -> dict[str, np.ndarray]:
    """The weights of two hidden layers and a last one, which starts at zero."""
    torch.manual_seed(0)
    scales = {"first": first_scale, "first_bias": 0.5, "second": 0.15, "second_bias": 0.1, "last": 0.0}
    weights = {name: (torch.randn(shape) * scales[name]).requires_grad_() for name, shape in shapes.items()}
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
    for step in range(steps):
        value = loss(weights, step)
        value.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        report(f"fitting, loss {value.item():.2f}", step + 1, steps)
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def colour_difference(result: Tensor, right: Tensor) -> Tensor:
    """Roughly ΔE2000 between stored sRGB colours, with a gradient everywhere."""
    nearly_clipped = torch.lerp(result.clamp(0, 1), result, 0.03).clamp(min=-0.05)
    target = _lab(right)
    lightness, a, b = (_lab(nearly_clipped) - target).square().unbind(-1)
    tolerance = 1 + 0.03 * target[..., 1:].norm(dim=-1)
    return (0.6 * lightness + (1.5 * a + b) / tolerance**2 + 0.1).sqrt()


def _lab(stored: Tensor) -> Tensor:
    linear = (((stored + 0.055) / 1.055).log() * 2.4).exp()
    xyz = through(SRGB_TO_XYZ / SRGB_TO_XYZ.sum(1)[:, None], linear)
    x, y, z = ((xyz + 0.004).log() / 3).exp().unbind(-1)
    return torch.stack([116 * y, 500 * (x - y), 200 * (y - z)], -1)

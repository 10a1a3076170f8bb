"""Random numbers, one per image, shaped to broadcast over (N, H, W, C)."""

import threading

import torch
from torch import Tensor


class _Source(threading.local):
    """Apart from torch's own, so that a batch can be made while the network draws numbers in another thread."""

    def __init__(self) -> None:
        self.generator = torch.Generator()


_source = _Source()


def reseed(number: int) -> None:
    _source.generator.manual_seed(number)


def rand(*shape: int) -> Tensor:
    return torch.rand(shape, generator=_source.generator)


def randn(*shape: int) -> Tensor:
    return torch.randn(shape, generator=_source.generator)


def uniform(count: int, low: float, high: float) -> Tensor:
    return low + (high - low) * rand(count, 1, 1, 1)


def normal(count: int, channels: int = 1) -> Tensor:
    return randn(count, 1, 1, channels)


def chance(count: int, probability: float) -> Tensor:
    return rand(count, 1, 1, 1) < probability


def field(count: int, shape: tuple[int, ...], knots: int, channels: int = 1) -> Tensor:
    """Smooth noise with `knots` independent values a side."""
    noise = randn(count, channels, knots, knots)
    return (_hats(shape[0], knots) @ noise @ _hats(shape[1], knots).T).permute(0, 2, 3, 1)


def _hats(length: int, knots: int) -> Tensor:
    """The matrix of linear interpolation."""
    return (1 - (torch.linspace(0, knots - 1, length)[:, None] - torch.arange(knots)).abs()).clamp(min=0)


def rectangle(count: int, shape: tuple[int, ...], smallest: float, largest: float) -> Tensor:
    """True inside one rectangle per image, whose sides are a share of the frame's."""
    inside = []
    for axis, length in ((1, shape[0]), (2, shape[1])):
        steps = torch.linspace(0, 1, length).view([-1 if i == axis else 1 for i in range(4)])
        inside.append((steps - uniform(count, 0, 1)).abs() < uniform(count, smallest, largest) / 2)
    return inside[0] & inside[1]

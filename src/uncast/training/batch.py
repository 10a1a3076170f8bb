"""A batch of training images.

Pictures have the shape (N, H, W, 3) but lie in memory a channel at a time, on which torch is several times faster.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from uncast.estimators.card import FACTS

UNKNOWN = float("nan")


def planar(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1)


def facts(count: int, **known: Tensor | float) -> Tensor:
    """(N, len(FACTS)). Whatever is not named is false."""
    table = torch.zeros(count, len(FACTS))
    for name, value in known.items():
        table[:, FACTS.index(name)] = value.flatten() if isinstance(value, Tensor) else value
    return table


@dataclass(frozen=True)
class Batch:
    pixels: Tensor
    """(N, H, W, 3), linear, with 0 at holes."""
    truth: Tensor
    """(N, 1, 1, 3) or (N, H, W, 3), with 0 where there is no light to learn."""
    finished: Tensor
    """(N,): which are finished photos rather than sensor RGB."""
    mapped: Tensor
    """(N,): which have a measured map as their truth."""
    facts: Tensor
    """(N, len(FACTS)): 1, 0 or `UNKNOWN`."""
    simulated: Tensor
    """(N,): which may be given another light."""

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, chosen: Tensor) -> Batch:
        pixels = self.pixels.permute(0, 3, 1, 2)[chosen].permute(0, 2, 3, 1)
        labels = self.truth, self.finished, self.mapped, self.facts, self.simulated
        return Batch(pixels, *(label[chosen] for label in labels))

    def fact(self, name: str) -> Tensor:
        return self.facts[:, FACTS.index(name)]


def joined(batches: Sequence[Batch]) -> Batch:
    grid = max(batch.truth.shape[1:3] for batch in batches)
    return Batch(
        torch.cat([batch.pixels.permute(0, 3, 1, 2) for batch in batches]).permute(0, 2, 3, 1),
        torch.cat([batch.truth.expand(-1, *grid, 3) for batch in batches]),
        torch.cat([batch.finished for batch in batches]),
        torch.cat([batch.mapped for batch in batches]),
        torch.cat([batch.facts for batch in batches]),
        torch.cat([batch.simulated for batch in batches]),
    )

"""Optimisers and their learning-rate schedules."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from uncast.training.networks.base import Network
from uncast.training.settings import OptimiserSettings


def _as_matrix(weight: Tensor) -> Tensor:
    """A 2-D view of a channels-last kernel, which is what Muon takes."""
    return weight.permute(0, 2, 3, 1).flatten(1) if weight.ndim == 4 else weight


class Optimiser:
    """SGD, Adam, or Muon on the hidden matrices with Adam on the rest."""

    def __init__(self, network: Network, recipe: OptimiserSettings) -> None:
        self.recipe = recipe
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        head = set(network.head.parameters())
        hidden = [p for p in self.parameters if recipe.optimiser == "muon" and p.ndim > 1 and len(p) > 4]
        self.matrices = {p: nn.Parameter(_as_matrix(p.data)) for p in hidden}
        assert all(p.data_ptr() == matrix.data_ptr() for p, matrix in self.matrices.items())

        def groups(parameters: dict[nn.Parameter, nn.Parameter]) -> list[dict[str, Any]]:
            return [
                {"params": chosen, "peak": recipe.rate * factor}
                for is_head, factor in ((False, 1), (True, recipe.head_rate))
                if (chosen := [view for p, view in parameters.items() if (p in head) == is_head])
            ]

        plain = groups({p: p for p in self.parameters if p not in self.matrices})
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.SGD(plain, momentum=0.9, weight_decay=recipe.decay)
            if recipe.optimiser == "sgd"
            else torch.optim.AdamW(plain, weight_decay=0 if hidden else recipe.decay, fused=True)
        ]
        if hidden:
            self.parts.append(
                torch.optim.Muon(groups(self.matrices), weight_decay=recipe.decay, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, progress: float) -> None:
        """Apply the gradients and clear them. `progress` runs from 0 to 1 over the whole run."""
        if self.recipe.schedule == "cosine":
            scale = min(1, 0.02 + progress / 0.04) * (1 + math.cos(math.pi * progress)) / 2
        else:  # Sidorov divides the rate by ten after every 120 of 300 epochs.
            scale = 0.1 ** (progress // 0.4) if self.recipe.schedule == "step" else 1
        for weight, matrix in self.matrices.items():
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = group["peak"] * scale
            part.step()
        for parameter in self.parameters:
            parameter.grad = None

"""Tell the cascade what a photo shows, with a pretrained network that is held still."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from uncast.training.networks import pretrained
from uncast.training.networks.base import standardised
from uncast.training.networks.stages import CONTEXT

SIDE = 96
"""The picture is enlarged to this. Pretrained networks recognise little that is smaller."""


class Recogniser(nn.Module):
    """Gives `CONTEXT` numbers for each of (N, H, W, 3) finished photos."""

    def __init__(self, backbone: str, weights: str | None) -> None:
        super().__init__()
        self.body, self.statistics = pretrained.timm_model(backbone, weights)
        features = self.body.num_features
        self.digest = nn.Sequential(
            nn.BatchNorm2d(features), nn.Flatten(), nn.Dropout(0.3), nn.Linear(features, CONTEXT), nn.Tanh()
        )

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.body.eval()
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        with torch.no_grad():
            planes = pixels.permute(0, 3, 1, 2)
            holes = planes.amax(1, keepdim=True) == 0  # These are mostly blown highlights.
            photo = standardised((planes + holes).clamp(0, 1).sqrt(), *self.statistics)
            photo = functional.interpolate(photo, SIDE, mode="bilinear")
            features = self.body.forward_features(photo.contiguous(memory_format=torch.channels_last))
        return self.digest(features.mean((2, 3), keepdim=True))

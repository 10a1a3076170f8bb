"""The cascade's parts: its stages, and the network that turns its one light into a map."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uncast.core.spec import unknown
from uncast.training.networks.base import exactly
from uncast.training.networks.evidence import BINS, PLAIN, REACH, WEIGHED, Evidence
from uncast.training.settings import NetworkSettings

CONTEXT = 96
"""How many numbers a stage passes on about the whole picture."""
_LIGHTS = [[0.5, -0.8], [0.0, 0.0], [-0.5, 0.8]]
"""Where a map's three lights start, beside the global estimate: warmer, the same, and cooler."""


def conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def zeroed(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = conv(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.change(features)


def _body(kind: str, planes: int, settings: NetworkSettings) -> tuple[nn.Module, int]:
    """A stage's convolutions, and how many channels they give."""
    c = settings.channels
    if kind == "histogram":
        histograms = PLAIN + WEIGHED * settings.weighing
        return nn.Sequential(conv(histograms, c // 2, 2, 4), conv(c // 2, c, 2), conv(c, c * 3 // 2)), c * 3 // 2
    if kind == "picture":
        fine = conv(planes, c, 2, 2), conv(c, c * 3 // 2, 2, 2), conv(c * 3 // 2, c * 3 // 2)
        return nn.Sequential(*fine, conv(c * 3 // 2, c * 3, 2)), c * 3
    if kind == "scene":  # Deep enough to tell what is in the picture.
        fine = conv(planes + 3, c, 2, 2), conv(c, 2 * c, 2, 2), _Residual(2 * c)
        coarse = conv(2 * c, 3 * c, 2), _Residual(3 * c), conv(3 * c, 5 * c, 2), _Residual(5 * c)
        return nn.Sequential(*fine, *coarse), 5 * c
    raise unknown("stage", kind, ("histogram", "picture", "scene"))


class Stage(nn.Module):
    """Each cell votes for a correction, knowing the whole picture; the votes are pooled by learned weights."""

    def __init__(self, kind: str, planes: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.kind = kind
        self.body, wide = _body(kind, planes, settings)
        self.summary = nn.Sequential(nn.Linear(2 * wide + CONTEXT + 2, CONTEXT), nn.LayerNorm(CONTEXT), nn.ReLU())
        self.spread = nn.Linear(CONTEXT, wide)
        self.neck = conv(wide, wide, kernel=1 if kind == "scene" else 3)
        self.votes = zeroed(nn.Conv2d(wide, 3, 1))

    def forward(self, evidence: Evidence, estimate: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """The better estimate, and the context for the next stage."""
        with torch.autocast(estimate.device.type, enabled=False):
            if self.kind == "histogram":
                planes = evidence.histograms(estimate)
            else:
                planes = evidence.planes(estimate, with_photo=self.kind == "scene")
        features = self.body(planes)
        pooled = [features.mean((2, 3)) * 2, functional.adaptive_max_pool2d(features, 1).flatten(1) * 0.3]
        context = self.summary(torch.cat([*pooled, context, estimate.flatten(1) * 4], 1))
        features = self.neck(features + self.spread(context)[..., None, None])
        output = exactly(self.votes, features).permute(0, 2, 3, 1)
        votes, weights = output[..., :2] * 0.2, output[..., 2].flatten(1).softmax(1).view(output.shape[:3])
        if self.kind == "histogram":  # A cell of a histogram votes for its own place.
            steps = torch.linspace(-REACH, REACH, BINS // 2 + 1)[1::2]
            votes = votes + torch.stack(torch.meshgrid(steps, steps, indexing="ij"), -1).to(votes.device)
        return estimate + (votes * weights[..., None]).sum((1, 2), keepdim=True), context


class Mapper(nn.Module):
    """A small U-Net that names three lights, and each one's share of every cell, at a quarter of the input's size.

    A map that can only mix a few lights cannot take on the colour of every thing in the picture.
    """

    def __init__(self, planes: int, c: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(planes, c, 2, 2), conv(c, c, 2, 2), conv(c, c))
        self.middle = nn.Sequential(conv(c, 2 * c, 2), conv(2 * c, 2 * c))
        self.coarse = nn.Sequential(conv(2 * c, 3 * c, 2), conv(3 * c, 3 * c))
        self.spread = nn.Linear(CONTEXT + 3 * c, 3 * c)
        self.up_middle, self.up_fine = conv(5 * c, 2 * c), conv(3 * c, c)
        self.shares = zeroed(nn.Conv2d(c, len(_LIGHTS), 1))
        self.verdict = nn.Sequential(nn.Linear(CONTEXT + 5 * c, 64), nn.SiLU(), zeroed(nn.Linear(64, 7)))

    def forward(self, planes: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """How each cell's light differs from the global estimate, and the log odds that the light is mixed."""

        def joined(small: Tensor, large: Tensor) -> Tensor:
            return torch.cat([functional.interpolate(small, large.shape[2:], mode="bilinear"), large], 1)

        fine = self.fine(planes)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        summary = torch.cat([context, coarse.mean((2, 3))], 1)
        middle = self.up_middle(joined(coarse + self.spread(summary)[..., None, None], middle))
        shares = exactly(self.shares, self.up_fine(joined(middle, fine))).softmax(1)
        changes, mixed = exactly(self.verdict, torch.cat([summary, middle.mean((2, 3))], 1)).split([6, 1], 1)
        lights = changes.new_tensor(_LIGHTS) + 0.2 * changes.view(-1, len(_LIGHTS), 2)
        with torch.autocast(planes.device.type, enabled=False):
            return (shares[..., None] * lights[:, :, None, None]).sum(1), mixed

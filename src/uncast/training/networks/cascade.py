"""The network behind `auto`: stages that each look at the picture balanced by the estimate so far, and refine it.

An estimate is two numbers, log(R/G) and log(B/G). The cascade follows C4 (Yu et al. 2020), and the histograms FFCC
(Barron and Tsai 2017).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uncast.core.spec import unknown
from uncast.correction.rendering import light_from_working
from uncast.training.networks.base import Network, Prediction, exactly
from uncast.training.networks.evidence import BINS, PLAIN, REACH, WEIGHED, Evidence
from uncast.training.recipe import Recipe

CONTEXT = 96


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _zeroed(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class _Stage(nn.Module):
    """Each cell votes for a correction, knowing the whole picture; the votes are pooled by learned weights."""

    def __init__(self, kind: str, planes: int, recipe: Recipe) -> None:
        super().__init__()
        self.kind = kind
        c, histograms = recipe.channels, PLAIN + WEIGHED * recipe.weighing
        if kind == "histogram":
            self.body = nn.Sequential(_conv(histograms, c // 2, 2, 4), _conv(c // 2, c, 2), _conv(c, c * 3 // 2))
            wide = c * 3 // 2
        elif kind == "picture":
            fine = _conv(planes, c, 2, 2), _conv(c, c * 3 // 2, 2, 2), _conv(c * 3 // 2, c * 3 // 2)
            self.body = nn.Sequential(*fine, _conv(c * 3 // 2, c * 3, 2))
            wide = c * 3
        else:
            raise unknown("stage", kind, ("histogram", "picture"))
        self.summary = nn.Sequential(nn.Linear(2 * wide + CONTEXT + 2, CONTEXT), nn.LayerNorm(CONTEXT), nn.ReLU())
        self.spread = nn.Linear(CONTEXT, wide)
        self.neck = _conv(wide, wide)
        self.votes = _zeroed(nn.Conv2d(wide, 3, 1))

    def forward(self, evidence: Evidence, estimate: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """The better estimate, and the context for the next stage."""
        with torch.autocast(estimate.device.type, enabled=False):
            planes = evidence.histograms(estimate) if self.kind == "histogram" else evidence.planes(estimate)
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


class _Member(nn.ModuleList):
    """One whole cascade. Several learn side by side, and their estimates are averaged."""

    def __init__(self, recipe: Recipe, planes: int) -> None:
        super().__init__(_Stage(kind, planes, recipe) for kind in recipe.stages.split("+"))

    def forward(self, evidence: Evidence) -> tuple[list[Tensor], Tensor]:
        """Grey world's estimate and each stage's, and the last context."""
        estimates, context = [evidence.start], evidence.start.new_zeros(len(evidence.start), CONTEXT)
        for stage in self:
            estimate, context = stage(evidence, estimates[-1].detach(), context)
            estimates.append(estimate)
        return estimates, context


class _Mapper(nn.Module):
    """A small U-Net that says how the light differs from the global estimate, in a quarter of the input's size."""

    def __init__(self, planes: int, c: int) -> None:
        super().__init__()
        self.fine = nn.Sequential(_conv(planes, c, 2, 2), _conv(c, c, 2, 2), _conv(c, c))
        self.middle = nn.Sequential(_conv(c, 2 * c, 2), _conv(2 * c, 2 * c))
        self.coarse = nn.Sequential(_conv(2 * c, 3 * c, 2), _conv(3 * c, 3 * c))
        self.spread = nn.Linear(CONTEXT + 3 * c, 3 * c)
        self.up_middle, self.up_fine = _conv(5 * c, 2 * c), _conv(3 * c, c)
        self.offsets = _zeroed(nn.Conv2d(c, 2, 1))

    def forward(self, planes: Tensor, context: Tensor) -> Tensor:
        def joined(small: Tensor, large: Tensor) -> Tensor:
            return torch.cat([functional.interpolate(small, large.shape[2:], mode="bilinear"), large], 1)

        fine = self.fine(planes)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        coarse = coarse + self.spread(torch.cat([context, coarse.mean((2, 3))], 1))[..., None, None]
        features = self.up_fine(joined(self.up_middle(joined(coarse, middle)), fine))
        return exactly(self.offsets, features).permute(0, 2, 3, 1) * 0.2


class Cascade(Network):
    def __init__(self, recipe: Recipe, finished: bool) -> None:
        super().__init__()
        self.finished, self.caution = finished, recipe.caution
        planes = 8 if finished else 6
        self.members = nn.ModuleList(_Member(recipe, planes) for _ in range(recipe.members))
        self.weigher = nn.Sequential(_conv(5, 16), nn.Conv2d(16, 3, 1)) if recipe.weighing else None
        self.doubt = nn.Sequential(nn.Linear(CONTEXT + 4, 48), nn.ReLU(), _zeroed(nn.Linear(48, 1)))
        self.head = _Mapper(planes, recipe.channels) if recipe.local else nn.Identity()

    def forward(self, pixels: Tensor) -> Prediction:
        with torch.autocast(pixels.device.type, enabled=False):
            evidence = Evidence(pixels, self.finished)
        if self.weigher:
            evidence.weigh(self.weigher)
        paths, contexts = zip(*(member(evidence) for member in self.members), strict=True)
        estimate = torch.stack([path[-1] for path in paths]).mean(0).detach()
        clues = [contexts[0].float(), estimate.flatten(1), (estimate - paths[0][-2]).abs().flatten(1) * 10]
        error = 2 * exactly(self.doubt, torch.cat(clues, 1).detach())[:, 0].clamp(-4, 3).exp()
        is_map = isinstance(self.head, _Mapper)
        offsets = self.head(evidence.planes(estimate), contexts[0]) if is_map else 0
        with torch.autocast(pixels.device.type, enabled=False):
            if self.training:
                steps = [(1.0 if step is path[-1] and not is_map else 0.3, step) for path in paths for step in path[1:]]
                trained = [(weight, self._light(step)) for weight, step in (*steps, (1.0, estimate + offsets))]
                return Prediction(trained[-1][1], trained, error)
            estimate = estimate + offsets
            if self.caution:  # A cast that is small beside the expected error is left in place, and a clear one goes.
                size = estimate.square().sum(-1, keepdim=True).mean((1, 2), keepdim=True)
                doubt = (self.caution * (error / 57.3).view(-1, 1, 1, 1)).square()
                estimate = estimate / (1 + (doubt / (size + 1e-9)).square())
            return Prediction(self._light(estimate), error=error)

    def _light(self, estimate: Tensor) -> Tensor:
        red, blue = estimate.clamp(-4, 4).exp().unbind(-1)
        light = torch.stack([red, torch.ones_like(red), blue], -1)
        return light_from_working(light) if self.finished else light

"""The network behind `auto`: stages that each look at the picture balanced by the estimate so far, and refine it.

An estimate is two numbers, log(R/G) and log(B/G). The cascade follows C4 (Yu et al. 2020), and the histograms FFCC
(Barron and Tsai 2017).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uncast.core.rendering import SENSOR_LIKE, light_from_working, through, untone
from uncast.core.spec import unknown
from uncast.training.networks.base import Network, Prediction, exactly
from uncast.training.recipe import Recipe

BINS, REACH = 40, 1.1
"""A histogram has so many bins a side, and spans this much log chroma either way."""
CONTEXT = 96


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _zeroed(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _chroma(log_rgb: Tensor) -> Tensor:
    return through(_TO_CHROMA, log_rgb)


_TO_CHROMA = torch.tensor([[1.0, -1, 0], [0, -1, 1]]).numpy()


class _Evidence:
    """What every stage reads, computed once: (N, H, W, ...) chroma, brightness and where the holes are."""

    def __init__(self, pixels: Tensor, finished: bool) -> None:
        self.seen = (pixels.sum(-1, keepdim=True) > 0).float()
        extra = [self.seen]
        if finished:  # Here the level says something: how much the curve has compressed, and what has clipped.
            extra += [pixels.amax(-1, keepdim=True), (pixels.amin(-1, keepdim=True) + 1e-6).sqrt()]
            pixels = through(SENSOR_LIKE, untone(pixels.clamp(0, 1)))
        share = self.seen.mean((1, 2), keepdim=True) + 1e-9
        mean = pixels.mean((1, 2), keepdim=True) / share + 1e-12
        # A floor in the picture's own mean colour keeps dark noise out of the logarithm, whatever the light.
        self.relative = pixels / mean
        log = (self.relative + 0.02).log()
        self.start = _chroma(mean.log())
        self.chroma = _chroma(log)
        self.brightness = log.mean(-1, keepdim=True) * self.seen
        self.extra = torch.cat([self.brightness * 0.7, *extra], -1)

    def planes(self, estimate: Tensor) -> Tensor:
        """(N, C, H, W): the picture, balanced by `estimate`."""
        chroma = (self.chroma + (self.start - estimate)) * self.seen
        return torch.cat([chroma * 2, torch.tanh(chroma * 6), self.extra], -1).permute(0, 3, 1, 2)

    def histograms(self, estimate: Tensor) -> Tensor:
        """(N, 3, BINS, BINS): the chroma of pixels, of bright pixels and of edges, around `estimate`."""
        shift = self.start - estimate
        seen, relative = self.seen, self.relative
        inner = relative[:, :-1, :-1]
        edges = (relative[:, 1:, :-1] - inner).abs() + (relative[:, :-1, 1:] - inner).abs()
        edge_weight = seen[:, :-1, :-1] * seen[:, 1:, :-1] * seen[:, :-1, 1:] * edges[..., 1:2].sqrt()
        pixel_bins, edge_bins = _bins(self.chroma + shift), _bins(_chroma((edges + 0.005).log()) + shift)
        sources = (pixel_bins, seen), (pixel_bins, seen * (1.5 * self.brightness).exp()), (edge_bins, edge_weight)
        empty = torch.zeros_like(shift[:, 0, 0, :1]).expand(-1, BINS * BINS)
        counts = torch.stack([empty.scatter_add(1, bins, weights.flatten(1)) for bins, weights in sources], -1)
        density = counts * (BINS * BINS / (counts.sum(1, keepdim=True) + 1e-9))
        return (density + 1).log().view(-1, BINS, BINS, 3).permute(0, 3, 1, 2)


def _bins(chroma: Tensor) -> Tensor:
    index = ((chroma + REACH) * (BINS / 2 / REACH)).floor().clamp(0, BINS - 1)
    return (index[..., 0] * BINS + index[..., 1]).flatten(1).long()


class _Stage(nn.Module):
    """Each cell votes for a correction, knowing the whole picture; the votes are pooled by learned weights."""

    def __init__(self, kind: str, planes: int, channels: int) -> None:
        super().__init__()
        self.kind = kind
        c = channels
        if kind == "histogram":
            self.body = nn.Sequential(_conv(3, c // 2, 2, 4), _conv(c // 2, c, 2), _conv(c, c * 3 // 2))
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

    def forward(self, evidence: _Evidence, estimate: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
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
        self.stages = nn.ModuleList(_Stage(kind, planes, recipe.channels) for kind in recipe.stages.split("+"))
        self.doubt = nn.Sequential(nn.Linear(CONTEXT + 4, 48), nn.ReLU(), _zeroed(nn.Linear(48, 1)))
        self.head = _Mapper(planes, recipe.channels) if recipe.local else nn.Identity()

    def forward(self, pixels: Tensor) -> Prediction:
        with torch.autocast(pixels.device.type, enabled=False):
            evidence = _Evidence(pixels, self.finished)
        estimates, context = [evidence.start], torch.zeros_like(pixels[:, 0, 0, :1]).expand(-1, CONTEXT)
        for stage in self.stages:
            estimate, context = stage(evidence, estimates[-1].detach(), context)
            estimates.append(estimate)
        clues = [context.float(), estimate.flatten(1), (estimate - estimates[-2]).abs().flatten(1) * 10]
        error = 2 * exactly(self.doubt, torch.cat(clues, 1).detach())[:, 0].clamp(-4, 3).exp()
        if isinstance(self.head, _Mapper):
            estimates.append(estimate.detach() + self.head(evidence.planes(estimate.detach()), context))
        with torch.autocast(pixels.device.type, enabled=False):
            lights = [self._light(estimate) for estimate in estimates[1:]]
            trained = [(0.3, light) for light in lights[:-1]] + [(1.0, lights[-1])]
            if self.caution and not self.training:
                # A Wiener gain: a cast that is small beside the expected error is mostly left in place.
                size = estimates[-1].square().sum(-1, keepdim=True).mean((1, 2), keepdim=True)
                doubt = (self.caution * (error / 57.3).view(-1, 1, 1, 1)).square()
                lights[-1] = self._light(estimates[-1] * (size / (size + doubt)))
        return Prediction(lights[-1], trained, error)

    def _light(self, estimate: Tensor) -> Tensor:
        red, blue = estimate.clamp(-4, 4).exp().unbind(-1)
        light = torch.stack([red, torch.ones_like(red), blue], -1)
        return light_from_working(light) if self.finished else light

"""What the cascade reads of a picture: planes and histograms of log chroma, which is log(R/G) and log(B/G)."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from uncast.correction.rendering import SENSOR_LIKE, untone

BINS, REACH = 40, 1.1
"""A histogram has so many bins a side, and spans this much log chroma either way."""
PLAIN, WEIGHED = 3, 6
"""How many histograms there always are, and how many `Evidence.weigh` adds."""


def _chroma(log_rgb: Tensor) -> Tensor:
    red, green, blue = log_rgb.split(1, 1)
    return torch.cat([red, blue], 1) - green


def _planar(pixels: Tensor) -> Tensor:
    """With colour before the rows. ONNX Runtime and torch are both slow to broadcast along an axis of three."""
    return pixels.permute(0, 3, 1, 2).contiguous()


class Evidence:
    """Computed once for all stages. An estimate is (N, 1, 1, 2)."""

    def __init__(self, pixels: Tensor, finished: bool) -> None:
        colour = _planar(pixels)
        brightest = colour.amax(1, keepdim=True)
        self.seen = brightest.sign()
        self._colour, extra = colour, [self.seen]
        if finished:  # Here the level says something: how much the curve has compressed, and what has clipped.
            extra += [brightest, (colour.amin(1, keepdim=True) + 1e-6).sqrt()]
            colour = (colour.new_tensor(SENSOR_LIKE) @ untone(colour.clamp(0, 1)).flatten(2)).view(colour.shape)
        mean = colour.mean((2, 3), keepdim=True) / (self.seen.mean((2, 3), keepdim=True) + 1e-9) + 1e-12
        # A floor in the picture's own mean colour keeps dark noise out of the logarithm, whatever the light.
        relative = colour / mean
        log = (relative + 0.02).log()
        self.start = _chroma(mean.log()).view(-1, 1, 1, 2)
        self.chroma = _chroma(log)
        brightness = log.mean(1, keepdim=True) * self.seen
        self.extra = torch.cat([brightness * 0.7, *extra], 1)

        inner, seen = relative[..., :-1, :-1], self.seen
        known = seen[..., :-1, :-1] * seen[..., 1:, :-1] * seen[..., :-1, 1:]
        self._log, self._brightness, self._known = log, brightness, known
        edges = (relative[..., 1:, :-1] - inner).abs() + (relative[..., :-1, 1:] - inner).abs()
        self._pixels, self._edges = _places(self.chroma), _places(_chroma((edges + 0.005).log()))
        self._strength = known * edges[:, 1:2].sqrt()
        self._plain = [seen, seen * (1.5 * brightness).exp()]
        self._weighed: list[Tensor] = []

    def weigh(self, weigher: Callable[[Tensor], Tensor]) -> None:
        """Add `WEIGHED` histograms. Their weights come from clues that the light's colour does not change.

        One clue is greyness (Qian et al. 2019): a step in brightness with no step in chroma.
        """
        log, brightness, seen = self._log, self._brightness, self.seen
        steps = [log[..., 1:, :-1] - log[..., :-1, :-1], log[..., :-1, 1:] - log[..., :-1, :-1]]
        shading = steps[0].mean(1, keepdim=True).abs() + steps[1].mean(1, keepdim=True).abs()
        colouring = (_chroma(steps[0]).abs() + _chroma(steps[1]).abs()).sum(1, keepdim=True)
        whole = functional.pad(torch.cat([shading, colouring, self._known], 1), (0, 1, 0, 1))
        shading, colouring, known = whole.split(1, 1)
        grey = known * (shading / (shading + 4 * colouring + 0.05)).square()
        clues = [(shading + 0.02).log() * known, (colouring + 0.02).log() * known, 4 * grey, brightness, seen]
        learned = weigher(torch.cat(clues, 1)).float().clamp(-8, 8).exp() * seen
        brightest = seen * (4 * (brightness - brightness.amax((2, 3), keepdim=True))).exp()
        fixed = [grey.square(), brightest, known * colouring.sqrt()]
        self._weighed = [*fixed, *learned.split(1, 1)]

    def planes(self, estimate: Tensor, with_photo: bool = False) -> Tensor:
        """(N, C, H, W): the picture, balanced by `estimate`, and if asked as it is too."""
        chroma = (self.chroma + (self.start - estimate).view(-1, 2, 1, 1)) * self.seen
        photo = [self._colour.sqrt() * 3 - 1.5] if with_photo else []
        return torch.cat([chroma * 2, torch.tanh(chroma * 6), self.extra, *photo], 1)

    def histograms(self, estimate: Tensor) -> Tensor:
        """(N, C, BINS, BINS) around `estimate`: the chroma of pixels, of bright pixels, of edges, and any weighed."""
        shift = (self.start - estimate).view(-1, 2, 1) * (BINS / 2 / REACH)
        pixels, edges = _bins(self._pixels + shift), _bins(self._edges + shift)
        empty = shift.new_zeros(len(shift), BINS * BINS)
        sources = [(pixels, weights) for weights in self._plain]
        sources.append((edges, self._strength))
        sources += [(pixels, weights) for weights in self._weighed]
        counts = torch.stack([empty.scatter_add(1, bins, weights.flatten(1)) for bins, weights in sources], 1)
        density = counts * (BINS * BINS / (counts.sum(2, keepdim=True) + 1e-9))
        return (density + 1).log().view(-1, len(sources), BINS, BINS)


def _places(chroma: Tensor) -> Tensor:
    return (chroma.flatten(2) + REACH) * (BINS / 2 / REACH)


def _bins(places: Tensor) -> Tensor:
    row, column = places.floor().clamp(0, BINS - 1).split(1, 1)
    return (row * BINS + column).flatten(1).long()

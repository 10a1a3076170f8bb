"""The network behind `auto`: stages that each look at the picture balanced by the estimate so far, and refine it.

An estimate is two numbers, log(R/G) and log(B/G). The cascade follows C4 (Yu et al. 2020), and the histograms FFCC
(Barron and Tsai 2017).
"""

import math

import torch
from torch import Tensor, nn

from uncast.correction.rendering import light_from_working
from uncast.estimators.card import FACTS
from uncast.training.networks.base import Network, Prediction, exactly
from uncast.training.networks.evidence import Evidence
from uncast.training.networks.recogniser import Recogniser
from uncast.training.networks.stages import CONTEXT, Mapper, Stage, conv, zeroed
from uncast.training.settings import NetworkSettings

LAMPS = 0.6
"""Taken off the log odds that a warm photo is fine, and added for a cool one. Editors mend warm casts more readily."""
DECISIVENESS = 1.5
"""The power on the odds that a photo is fine. Above 1, fewer photos are half corrected."""
SELDOM_MIXED = 2.0
"""Added to a photo's log odds of mixed light, since a model without a map is shown few such frames."""
ASKED = 1.0
"""Added to those log odds in a model with a map: whoever asks for one expects mixed light."""
UNSEEN = 0.012
"""A cast this small, in log chroma, is not worth a change to a photo."""


def build(settings: NetworkSettings, finished: bool, weights: str | None) -> Network:
    return Cascade(settings, finished, weights)


class _Member(nn.ModuleList):
    """One whole cascade. Several learn side by side, and their estimates are averaged."""

    def __init__(self, settings: NetworkSettings, planes: int) -> None:
        super().__init__(Stage(kind, planes, settings) for kind in settings.stages.split("+"))

    def forward(self, evidence: Evidence, subject: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Grey world's estimate and each stage's, and their contexts."""
        estimates, contexts = [evidence.start], [subject]
        for stage in self:
            estimate, context = stage(evidence, estimates[-1].detach(), contexts[-1])
            estimates.append(estimate)
            contexts.append(context)
        return estimates, contexts


class Cascade(Network):
    additions = ("head.", "judge.", "recogniser.")

    def __init__(self, settings: NetworkSettings, finished: bool, weights: str | None) -> None:
        super().__init__()
        self.finished, self.settings = finished, settings
        planes = 8 if finished else 6
        self.members = nn.ModuleList(_Member(settings, planes) for _ in range(settings.members))
        self.weigher = nn.Sequential(conv(5, 16), nn.Conv2d(16, 3, 1)) if settings.weighing else None
        self.doubt = nn.Sequential(nn.Linear(CONTEXT + 4, 48), nn.ReLU(), zeroed(nn.Linear(48, 1)))
        self.recogniser = Recogniser(settings.backbone, weights) if settings.backbone and finished else None
        contexts = 3 if self.recogniser else 2
        self.judge = nn.Sequential(nn.Linear(contexts * CONTEXT + 3, 128), nn.SiLU(), nn.Linear(128, len(FACTS)))
        self.head = Mapper(planes, settings.channels) if settings.local else nn.Identity()

    def forward(self, pixels: Tensor) -> Prediction:
        with torch.autocast(pixels.device.type, enabled=False):
            evidence = Evidence(pixels, self.finished)
        if self.weigher:
            evidence.weigh(self.weigher)
        subject = self.recogniser(pixels).float() if self.recogniser else pixels.new_zeros(len(pixels), CONTEXT)
        paths, contexts = zip(*(member(evidence, subject) for member in self.members), strict=True)
        estimate = torch.stack([path[-1] for path in paths]).mean(0).detach()
        *_, earlier, context = (part.float() for part in contexts[0])
        last_step = (estimate - paths[0][-2]).abs().flatten(1)
        clues = torch.cat([context, estimate.flatten(1), last_step * 10], 1).detach()
        error = 2 * exactly(self.doubt, clues)[:, 0].clamp(-4, 3).exp()
        clues = torch.cat([earlier, context, estimate.flatten(1) * 8, _size(estimate).flatten(1) * 8], 1)
        facts = exactly(self.judge, torch.cat([clues, subject], 1) if self.recogniser else clues)
        offsets, is_mixed = None, facts.new_tensor([name == "mixed" for name in FACTS])
        if self.settings.local:
            offsets, mixed = self.head(evidence.planes(estimate), context)
            facts = torch.lerp(facts, mixed, is_mixed)
        with torch.autocast(pixels.device.type, enabled=False):
            if not self.training:
                if self.finished and offsets is None:
                    facts = facts + SELDOM_MIXED * is_mixed
                return Prediction(self._light(self._answer(estimate, offsets, error, facts)), error=error, facts=facts)
            last = 1.0 if offsets is None else 0.3
            steps = [(last if step is path[-1] else 0.3, step) for path in paths for step in path[1:]]
            steps.append((1.0, estimate if offsets is None else estimate + offsets))
            trained = [(weight, self._light(step)) for weight, step in steps]
            return Prediction(self._light(paths[0][-1]), trained, error, facts=facts)

    def _answer(self, estimate: Tensor, offsets: Tensor | None, error: Tensor, facts: Tensor) -> Tensor:
        """The light to remove, which is less than the estimate where the photo may well be meant as it is."""
        odds = dict(zip(FACTS, facts.view(-1, len(FACTS), 1, 1, 1).unbind(1), strict=True))
        kept = estimate
        if self.settings.caution:  # A cast that is small beside the expected error is left in place.
            doubt = self.settings.caution * (error / math.degrees(1)).view(-1, 1, 1, 1)
            kept = kept / (1 + (doubt / _size(estimate)) ** 4)
        if not self.settings.restraint:
            return kept if offsets is None else kept + offsets
        is_warm = torch.tanh(5.5 * (estimate[..., :1] - estimate[..., 1:]))
        fine = odds["fine"] + math.log(self.settings.restraint) - LAMPS * is_warm
        share = torch.sigmoid(-DECISIVENESS * fine)
        kept = kept * share
        kept = kept * (1 - UNSEEN / _size(kept)).clamp(min=0)
        if offsets is None:
            return kept
        return torch.lerp(kept, estimate + offsets, share * torch.sigmoid(DECISIVENESS * (odds["mixed"] + ASKED)))

    def _light(self, estimate: Tensor) -> Tensor:
        red, blue = estimate.clamp(-4, 4).exp().unbind(-1)
        light = torch.stack([red, torch.ones_like(red), blue], -1)
        return light_from_working(light) if self.finished else light


def _size(estimate: Tensor) -> Tensor:
    return (estimate.square().sum(-1, keepdim=True) + 1e-9).sqrt()

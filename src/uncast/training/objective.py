"""Score a network's prediction for a batch."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uncast.core.metrics import region_medians
from uncast.estimators.card import FACTS
from uncast.training.batch import Batch
from uncast.training.losses import LOSSES
from uncast.training.networks.base import Prediction
from uncast.training.settings import Recipe

ERROR_WEIGHT, FACT_WEIGHT = 0.02, 0.06
"""Beside a loss on lights, which is in radians."""
LARGE_CAST = 0.2


def truth_per_cell(truth: Tensor, rows: int, columns: int, median: bool) -> Tensor:
    """(N, rows, columns, 3) from a truth per pixel, with 0 where none is known."""
    if truth.shape[1:3] == (1, 1):
        return truth
    if median:
        cells = [region_medians(lights, lights.any(axis=2), rows, columns) for lights in truth.cpu().numpy()]
        return torch.from_numpy(np.stack([lights * known[..., None] for lights, known in cells])).to(truth)
    return functional.adaptive_avg_pool2d(truth.permute(0, 3, 1, 2), (rows, columns)).permute(0, 2, 3, 1)


def objective(prediction: Prediction, batch: Batch, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """What to minimise, and the mean of the recipe's own loss for the last light trained."""
    truth = batch.truth.to(prediction.light.device)
    total = truth.new_zeros(())
    for weight, light in prediction.trained or [(1.0, prediction.light)]:
        cells = truth_per_cell(truth, light.shape[1], light.shape[2], recipe.architecture.coarse_map).expand_as(light)
        known = cells.sum(-1) > 0
        losses = LOSSES[recipe.loss](light, torch.where(known[..., None], cells, 1))
        per_image = (losses * known).sum((1, 2)) / known.sum((1, 2)).clamp(min=1)
        total = total + weight * per_image.mean()
    labelled = known.flatten(1).any(1)
    if prediction.error is not None:  # The likelihood of an exponential distribution, least at the mean error.
        surprise = torch.rad2deg(per_image.detach()) / prediction.error + prediction.error.log()
        total = total + ERROR_WEIGHT * (surprise * labelled).mean()
    if prediction.facts is not None:
        facts = batch.facts.to(truth.device)
        losses = functional.binary_cross_entropy_with_logits(prediction.facts, facts.nan_to_num(), reduction="none")
        stakes = facts.isfinite().float()
        # To misjudge whether a photo is fine costs as much as its cast is large.
        stakes[:, FACTS.index("fine")] *= (0.4 + _cast(prediction, recipe) / LARGE_CAST).clamp(max=3)
        total = total + FACT_WEIGHT * (losses * stakes).sum(1).mean()
    if recipe.steadiness:
        total = total + recipe.steadiness * _wavering(prediction, recipe)
    return total, per_image.detach().sum() / labelled.sum().clamp(min=1)


def _wavering(prediction: Prediction, recipe: Recipe) -> Tensor:
    """How far the answers for the first half of a batch are from those for their twins in the second."""
    first, second = prediction.light.mean((1, 2), keepdim=True).chunk(2)
    gap = LOSSES[recipe.loss](first, second).flatten()
    if prediction.facts is not None:  # A doubt whether a photo is fine moves it by that share of its cast.
        cast = torch.maximum(*_cast(prediction, recipe).chunk(2))
        one, other = prediction.facts[:, FACTS.index("fine")].sigmoid().chunk(2)
        gap = gap + (one - other).abs() * cast
    return gap.mean()


def _cast(prediction: Prediction, recipe: Recipe) -> Tensor:
    """(N,): how far each predicted light is from neutral."""
    light = prediction.light.detach().mean((1, 2))
    return LOSSES[recipe.loss](light, torch.ones_like(light))

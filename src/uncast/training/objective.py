"""Score a network's prediction for a batch."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uncast.core.metrics import region_medians
from uncast.training.losses import LOSSES
from uncast.training.networks.base import Prediction
from uncast.training.recipe import Recipe


def truth_per_cell(truth: Tensor, rows: int, columns: int, median: bool) -> Tensor:
    """(N, rows, columns, 3) from a truth per pixel, with 0 where none is known."""
    if truth.shape[1:3] == (1, 1):
        return truth
    if median:
        cells = [region_medians(lights, lights.any(axis=2), rows, columns) for lights in truth.cpu().numpy()]
        return torch.from_numpy(np.stack([lights * known[..., None] for lights, known in cells])).to(truth)
    return functional.adaptive_avg_pool2d(truth.permute(0, 3, 1, 2), (rows, columns)).permute(0, 2, 3, 1)


def objective(prediction: Prediction, truth: Tensor, recipe: Recipe) -> tuple[Tensor, Tensor]:
    """What to minimise, and the mean of the recipe's own loss for the last light trained."""
    total = truth.new_zeros(())
    for weight, light in prediction.trained or [(1.0, prediction.light)]:
        cells = truth_per_cell(truth, light.shape[1], light.shape[2], recipe.network == "mem").expand_as(light)
        known = cells.sum(-1) > 0
        losses = LOSSES[recipe.loss](light, torch.where(known[..., None], cells, 1))
        per_image = (losses * known).sum((1, 2)) / known.sum((1, 2)).clamp(min=1)
        total = total + weight * per_image.mean()
    if prediction.error is not None:  # The likelihood of an exponential distribution, least at the mean error.
        actual = torch.rad2deg(per_image.detach())
        total = total + 0.02 * (actual / prediction.error + prediction.error.log()).mean()
    return total, per_image.detach().mean()

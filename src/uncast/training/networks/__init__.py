"""The networks that recipes name."""

from pathlib import Path

import torch

from uncast.training.networks import pretrained
from uncast.training.networks.base import Network
from uncast.training.networks.bianco import PatchCNN
from uncast.training.networks.cascade import Cascade
from uncast.training.networks.fc4 import FC4
from uncast.training.networks.googlenet import Regressor
from uncast.training.recipe import Recipe


def build(recipe: Recipe, finished: bool, start: Path | None = None) -> Network:
    """The recipe's network with the weights it begins from: those of the model `start`, else its backbone's."""
    weights = None if start else recipe.weights
    network: Network
    if recipe.network == "cascade":
        network = Cascade(recipe, finished)
    elif recipe.network == "googlenet":
        network = Regressor(recipe.backbone, weights)
    elif recipe.network == "bianco":
        network = PatchCNN()
    else:
        network = FC4(weights, pooled=recipe.network == "fc4")
    if start:
        stored = {name.removeprefix("network."): value for name, value in pretrained.tensors(start).items()}
        pretrained.fill(network, stored, start, optional="head." if recipe.local else None)
    return network.to(memory_format=torch.channels_last)

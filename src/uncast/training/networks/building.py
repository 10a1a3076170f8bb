"""Make a recipe's network."""

import importlib
from pathlib import Path

import torch

from uncast.training.networks import pretrained
from uncast.training.networks.base import Network
from uncast.training.settings import NetworkSettings


def build(settings: NetworkSettings, finished: bool, start: Path | None = None) -> Network:
    """With the weights that it begins from: those of the model `start`, else its backbone's."""
    module, function = settings.architecture.builder.split(".")
    builder = getattr(importlib.import_module(f"uncast.training.networks.{module}"), function)
    network: Network = builder(settings, finished, None if start else settings.weights)
    if start:
        stored = {name.removeprefix("network."): value for name, value in pretrained.tensors(start).items()}
        pretrained.fill(network, stored, start, optional=network.additions)
    return network.to(memory_format=torch.channels_last)

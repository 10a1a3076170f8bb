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
    stored = {name.removeprefix("network."): value for name, value in pretrained.tensors(start).items()} if start else {}
    adds_recogniser = "stages" in settings.architecture.settings and not any(n.startswith("recogniser.") for n in stored)
    network: Network = builder(settings, finished, settings.weights if adds_recogniser or not start else None)
    if start:
        pretrained.fill(network, stored, start, optional=network.additions)
    return network.to(memory_format=torch.channels_last)

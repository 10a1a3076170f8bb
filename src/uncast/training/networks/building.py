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
    tensors = pretrained.tensors(start) if start else {}
    stored = {name.removeprefix("network."): value for name, value in tensors.items()}
    has_backbone = any(name.startswith(("body.", "recogniser.")) for name in stored)
    needs_weights = not start or (settings.backbone and not has_backbone)
    network: Network = builder(settings, finished, settings.weights if needs_weights else None)
    if start:
        pretrained.fill(network, stored, start, optional=network.additions)
    return network.to(memory_format=torch.channels_last)

"""Read pretrained weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors.torch import load
from torch import Tensor, nn

from uncast.errors import UncastError, naming


def tensors(path: Path) -> dict[str, Tensor]:
    """The named tensors in a safetensors, ONNX or torch file."""
    with naming(path, "not a file of weights"):
        if path.suffix.lower() == ".safetensors":
            return load(path.read_bytes())
        if path.suffix.lower() == ".onnx":
            return {t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in onnx.load(path).graph.initializer}
        return torch.load(path, "cpu", weights_only=True)


def timm_model(name: str, weights: str | None) -> tuple[Any, tuple[Any, Any]]:
    """Without its classifier, and the mean and spread that it expects. `weights` is a file, "" to fetch, or None."""
    import timm

    with naming(f"backbone {name}", "timm cannot supply it with pretrained weights"):
        source = {"file": weights} if weights else None
        model = timm.create_model(name, weights is not None, num_classes=0, pretrained_cfg_overlay=source)
    config = timm.data.resolve_model_data_config(model)
    return model, (config["mean"], config["std"])


def fill(module: nn.Module, stored: Mapping[str, Tensor], source: object, optional: tuple[str, ...] = ()) -> None:
    """Set every weight of `module`, except those whose names start with `optional` and are not stored."""
    state = module.state_dict()
    for name, value in state.items():
        if name in stored and stored[name].shape == value.shape:
            value.copy_(stored[name])
        elif value.is_floating_point() and not name.startswith(optional):
            raise UncastError(f"{source}: these weights are for another network ({name} is missing or another size)")

"""Read pretrained weights."""

from collections.abc import Mapping
from pathlib import Path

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


def fill(module: nn.Module, stored: Mapping[str, Tensor], source: object, optional: tuple[str, ...] = ()) -> None:
    """Set every weight of `module`, except those whose names start with `optional` and are not stored."""
    state = module.state_dict()
    for name, value in state.items():
        if name in stored and stored[name].shape == value.shape:
            value.copy_(stored[name])
        elif value.is_floating_point() and not name.startswith(optional):
            raise UncastError(f"{source}: these weights are for another network ({name} is missing or another size)")

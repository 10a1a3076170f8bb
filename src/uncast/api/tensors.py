"""Torch tensors to arrays and back. Torch is never imported: whoever has a tensor has loaded it."""

import sys
from typing import Any

import numpy as np

from uncast.errors import UncastError


def is_tensor(source: object) -> bool:
    return isinstance(source, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(tensor: Any) -> np.ndarray:
    """(H, W, C) of a (C, H, W) tensor, or (N, H, W, C) of a batch. On the CPU it is a view."""
    if tensor.ndim not in (3, 4) or tensor.shape[-3] not in (1, 3, 4):
        raise UncastError(
            f"a tensor has shape (3, height, width) or (count, 3, height, width), not {tuple(tensor.shape)}"
        )
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16.
        tensor = tensor.float()
    return np.moveaxis(tensor.numpy(force=True), -3, -1)


def like(tensor: Any, array: np.ndarray) -> Any:
    """The inverse of `as_array`: contiguous, with the class, dtype and device of `tensor`, and with no gradient."""
    planes = np.ascontiguousarray(np.moveaxis(array, -1, -3))
    result = sys.modules["torch"].from_numpy(planes).to(tensor.device, tensor.dtype)
    return result.as_subclass(type(tensor))

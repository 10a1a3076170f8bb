"""Many images of one size at once: (N, H, W, C) arrays and (N, C, H, W) tensors. Each gets its own light."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from uncast.api import tensors
from uncast.api.correcting import correct_image
from uncast.api.finding import find_light, prepared
from uncast.api.sources import as_array, opened
from uncast.core.bands import cores, for_each, using_cores
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.errors import UncastError


def is_batch(source: Any) -> bool:
    return (isinstance(source, np.ndarray) or tensors.is_tensor(source)) and source.ndim == 4


def estimate_batch(batch: Any, edit: Edit) -> list[Illuminant]:
    lights: dict[int, Illuminant] = {}

    def estimate(index: int, image: Image, own_edit: Edit) -> None:
        lights[index] = find_light(image, own_edit)

    _for_each_image(estimate, batch, edit)
    return [lights[index] for index in range(len(batch))]


def correct_batch(batch: Any, edit: Edit) -> Any:
    is_tensor = tensors.is_tensor(batch)
    arrays = tensors.as_array(batch) if is_tensor else batch
    out = np.empty_like(arrays)

    def correct(index: int, image: Image, own_edit: Edit) -> None:
        out[index] = as_array(correct_image(image, own_edit), arrays[index])

    _for_each_image(correct, batch, edit)
    return tensors.like(batch, out) if is_tensor else out


def _for_each_image(work: Callable[[int, Image, Edit], None], batch: Any, edit: Edit) -> None:
    """On every core. A mask is (H, W) for all the images, or (N, H, W)."""
    if isinstance(batch, np.ndarray) and not 1 <= batch.shape[3] <= 4:
        raise UncastError(f"a batch has shape (count, height, width, 3), not {batch.shape}")
    edit = prepared(edit)
    masks: Any = edit.mask if getattr(edit.mask, "ndim", 0) == 3 else None
    if masks is not None and len(masks) != len(batch):
        raise UncastError(f"there are {len(masks)} masks for {len(batch)} images")
    threads = max(1, min(cores(), len(batch)))
    share = cores() // threads

    def work_on(index: int) -> None:
        own_edit = edit if masks is None else replace(edit, mask=masks[index])
        try:
            with using_cores(share):
                work(index, opened(batch[index], edit), own_edit)
        except UncastError as error:
            raise type(error)(f"image {index} of the batch: {error}") from error

    # A user's own function may not be safe to call from several threads.
    for_each(work_on, range(len(batch)), 1 if callable(edit.method) else threads)

"""Many images of one size at once: (N, H, W, C) arrays and (N, C, H, W) tensors. Each gets its own light."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from uncast.api import tensors
from uncast.api.correcting import correct_image
from uncast.api.finding import find_lights, prepared
from uncast.api.sources import as_array, opened
from uncast.core.bands import cores, for_each, in_turn, using_cores
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.correction import running
from uncast.errors import UncastError
from uncast.estimators.learned import Model

GROUP = 6
"""Images that go through each step together. The previews of more would not stay in the cache."""


def is_batch(source: Any) -> bool:
    return (isinstance(source, np.ndarray) or tensors.is_tensor(source)) and source.ndim == 4


def estimate_batch(batch: Any, edit: Edit) -> list[Illuminant]:
    lights: dict[int, Illuminant] = {}

    def estimate(indices: range, images: list[Image], own_edit: Edit) -> None:
        lights.update(zip(indices, find_lights(images, own_edit), strict=True))

    _for_each_group(estimate, batch, edit)
    return [lights[index] for index in range(len(batch))]


def correct_batch(batch: Any, edit: Edit) -> Any:
    is_tensor = tensors.is_tensor(batch)
    arrays = tensors.as_array(batch) if is_tensor else batch
    out = np.empty_like(arrays)
    running.expect(out.size // 3)

    def correct(indices: range, images: list[Image], own_edit: Edit) -> None:
        for index, image, light in zip(indices, images, find_lights(images, own_edit), strict=True):
            target = out[index]
            blank = target if target.flags.c_contiguous and target.shape == image.pixels.shape else None
            fixed = correct_image(image, own_edit, light, blank)
            if fixed.pixels is not target:
                target[...] = as_array(fixed, arrays[index])

    _for_each_group(correct, batch, edit)
    return tensors.like(batch, out) if is_tensor else out


def _for_each_group(work: Callable[[range, list[Image], Edit], None], batch: Any, edit: Edit) -> None:
    """On every core. A mask is (H, W) for all the images, or (N, H, W)."""
    if isinstance(batch, np.ndarray) and not 1 <= batch.shape[3] <= 4:
        raise UncastError(f"a batch has shape (count, height, width, 3), not {batch.shape}")
    edit, count = prepared(edit), len(batch)
    masks: Any = edit.mask if getattr(edit.mask, "ndim", 0) == 3 else None
    if masks is not None and len(masks) != count:
        raise UncastError(f"there are {len(masks)} masks for {count} images")
    # A user's own function may not be safe to call from several threads.
    is_own = callable(edit.method) and type(edit.method) is not Model
    threads = 1 if is_own else max(1, min(cores(), count))
    share = cores() // threads
    size = 1 if is_own or masks is not None else max(1, min(GROUP, count // threads))
    # With small images, about half of the time is the network's and half is short steps, so the threads alternate.
    is_small = math.prod(batch.shape[1:]) < 3 * running.FRAME_PIXELS
    turns = threading.Semaphore((threads + 1) // 2 if is_small and edit.uses_auto else threads)

    def work_on(indices: range) -> None:
        own_edit = edit if masks is None else replace(edit, mask=masks[indices[0]])
        try:
            with using_cores(share), in_turn(turns):
                work(indices, [opened(batch[index], edit) for index in indices], own_edit)
        except UncastError as error:
            if len(indices) == 1:
                raise type(error)(f"image {indices[0]} of the batch: {error}") from error
            for index in indices:  # One at a time, to learn which it was.
                work_on(range(index, index + 1))

    for_each(work_on, [range(count)[start : start + size] for start in range(0, count, size)], threads)

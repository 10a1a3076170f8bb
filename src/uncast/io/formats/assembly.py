"""Make an `Image` of what a decoder gives."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from uncast.core.image import Image, Metadata, split_channels


def from_samples(samples: np.ndarray, metadata: Metadata, **fields: Any) -> Image:
    """From grey or RGB samples with any alpha. `fields` are those of `Image` that say what the samples mean."""
    pixels, alpha = split_channels(samples)
    is_grey = np.atleast_3d(samples).shape[2] < 3
    return Image(pixels, alpha=alpha, one_channel=is_grey, metadata=metadata, **fields)


def assembled(frames: Iterable[np.ndarray], stored: Metadata, native: object, **fields: Any) -> Image:
    """From each frame's samples. The first frame has the file's metadata."""
    shared = Metadata(stored.format, stored.orientation, icc=stored.icc)
    first, *others = (from_samples(samples, shared, **fields) for samples in frames)
    return replace(first, metadata=replace(stored, native=native), frames=tuple(others))

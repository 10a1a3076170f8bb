"""Masks: which pixels an estimate may use."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from uncast import io
from uncast.core import resampling
from uncast.core.edit import FilePath
from uncast.core.image import Image, as_stored, upright
from uncast.errors import UncastError, UsageError, naming

SHAPE_TOLERANCE = 0.02
"""By how much a mask's aspect ratio may differ from its photo's."""


def as_mask(mask: np.ndarray | FilePath | None, image: Image) -> np.ndarray | None:
    """An array lines up with `image.pixels`. A picture lines up with the photo as shown, and is light where used."""
    if mask is None:
        return None
    if not isinstance(mask, str | os.PathLike):
        array = np.asarray(mask)
        if array.dtype.kind not in "buif":
            raise UsageError(f"a mask is a picture's path or an array of booleans, not {type(mask).__name__}")
        return array
    used = as_stored(read_mask(mask), image.metadata.orientation)
    height, width = image.pixels.shape[:2]
    if abs(used.shape[0] * width / (used.shape[1] * height) - 1) > SHAPE_TOLERANCE:
        raise UncastError(f"the mask {mask} is not the same shape as the photo")
    return resampling.nearest(used, height, width)


def read_mask(path: FilePath) -> np.ndarray:
    """Upright. One mask serves a whole shoot or clip, so it is kept until the file changes."""
    with naming(os.fspath(path)):
        stat = Path(path).stat()
    return _read_mask(os.fspath(path), (stat.st_ino, stat.st_size, stat.st_ctime_ns))


@lru_cache(1)
def _read_mask(path: str, _version: object) -> np.ndarray:
    picture = io.read(path)
    used = picture.pixels[..., 1] > picture.levels.white / 2
    if picture.alpha is not None and not picture.alpha.all():
        is_opaque = picture.alpha > 0
        is_cut_out = not used[is_opaque].any()  # A dark shape on a clear ground: the shape is what to use.
        used = is_opaque if is_cut_out else used & is_opaque
    return upright(used, picture.metadata.orientation)

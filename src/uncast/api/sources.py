"""Turn what a caller has into an `Image`, and a result back into the same kind of thing."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uncast import io
from uncast.colour.spaces import Encoding
from uncast.core import resampling
from uncast.core.edit import Edit, FilePath
from uncast.core.image import Image, as_stored, join_channels, split_channels, upright
from uncast.errors import UncastError, UsageError, naming

if TYPE_CHECKING:
    import PIL.Image

type Source = FilePath | np.ndarray | PIL.Image.Image | Image


def _is_pillow(source: object) -> bool:
    return "PIL.Image" in sys.modules and isinstance(source, sys.modules["PIL.Image"].Image)


def about(source: object) -> AbstractContextManager[None]:
    """Name a file in any error that the block raises."""
    return naming(os.fspath(source)) if isinstance(source, str | os.PathLike) else nullcontext()


def opened(source: Source, edit: Edit, quick: bool = False) -> Image:
    """`source` with the encoding and levels that `edit` states. `quick` may read a RAW at half size."""
    return as_image(source, edit.encoding, edit.black, edit.white, quick)


def as_image(
    source: Any,
    encoding: Encoding | None = None,
    black: float | None = None,
    white: float | None = None,
    quick: bool = False,
) -> Image:
    """The arguments override what a file says."""
    stated: dict[str, Any] = {"encoding": encoding, "black": black, "white": white}
    stated = {name: value for name, value in stated.items() if value is not None}
    if isinstance(source, np.ndarray):
        return _from_array(source, stated)
    if isinstance(source, Image):
        image = source
    elif isinstance(source, str | os.PathLike):
        image = io.read(source, quick=quick)
    elif _is_pillow(source):
        from uncast.io.formats.pillow import from_pillow

        image = from_pillow(source)
    else:
        raise UsageError(f"a source is a path, an array, a Pillow image or an Image, not {type(source).__name__}")
    return _restated(image, stated)


def _restated(image: Image, stated: dict[str, Any]) -> Image:
    if stated.get("encoding", image.encoding) != image.encoding:
        if image.metadata.format == "raw":
            raise UncastError("a camera RAW file is always sensor RGB, so its encoding cannot be set")
        stated = stated | {"curve": None} | ({"matrix": None} if stated["encoding"] == "raw" else {})
    return replace(image, **stated, frames=tuple(_restated(f, stated) for f in image.frames)) if stated else image


def _from_array(array: np.ndarray, stated: dict[str, Any]) -> Image:
    if "encoding" not in stated and array.dtype != np.uint8:
        raise UsageError(f'{array.dtype} pixels must state their encoding: "srgb", "linear" or "raw"')
    pixels, alpha = split_channels(np.asarray(array))
    image = Image(pixels, alpha=alpha, **stated)
    if array.dtype.kind == "f" and "white" not in stated:
        few = pixels[:: 1 + len(pixels) // 16, :: 1 + pixels.shape[1] // 16]
        if few.size > 12 and np.mean((few > 2) & (few < np.inf)) > 0.5:
            raise UncastError("floats run from 0 to 1, but most of these are above 2: state their scale with white=")
    return image


def like(source: Any, image: Image) -> Any:
    """`image` as the kind of thing that `source` is."""
    if isinstance(source, np.ndarray):
        if image.is_grey:
            return source.copy()
        return join_channels(image).astype(source.dtype, copy=False)
    if _is_pillow(source):
        from uncast.io.formats import pillow

        return pillow.like(source, image)
    return image


def as_mask(mask: np.ndarray | FilePath | None, image: Image) -> np.ndarray | None:
    """An array lines up with `image.pixels`. A picture lines up with the photo as shown, and is light where used."""
    if not isinstance(mask, str | os.PathLike):
        return None if mask is None else np.asarray(mask)
    used = as_stored(read_mask(mask), image.metadata.orientation)
    height, width = image.pixels.shape[:2]
    if abs(used.shape[0] * width / (used.shape[1] * height) - 1) > 0.02:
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
        used = picture.alpha > 0 if not used[picture.alpha > 0].any() else used & (picture.alpha > 0)
    return upright(used, picture.metadata.orientation)

"""Turn what a caller has into an `Image`, and a result back into the same kind of thing."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from uncast import io
from uncast.api import tensors
from uncast.core.edit import Edit, FilePath
from uncast.core.image import Image, join_channels, split_channels
from uncast.errors import UncastError, UsageError, naming

if TYPE_CHECKING:
    import PIL.Image

type Source = FilePath | bytes | IO[bytes] | np.ndarray | PIL.Image.Image | Image
"""Or a torch tensor."""

_BYTES = bytes, bytearray, memoryview


def about(source: object) -> AbstractContextManager[None]:
    """Name a file in any error that the block raises."""
    return naming(os.fspath(source)) if isinstance(source, str | os.PathLike) else nullcontext()


def opened(source: Any, edit: Edit) -> Image:
    """`source` with the encoding and levels that `edit` states, which override what a file says."""
    stated: dict[str, Any] = {"encoding": edit.encoding, "black": edit.black, "white": edit.white}
    stated = {name: value for name, value in stated.items() if value is not None}
    if isinstance(source, np.ndarray):
        return _from_array(source, stated)
    if tensors.is_tensor(source):
        return _from_tensor(source, stated)
    if isinstance(source, Image):
        image = source
    elif _is_pillow(source):
        from uncast.io.formats.pillow import from_pillow

        image = from_pillow(source)
    elif isinstance(source, (str, os.PathLike, *_BYTES)) or hasattr(source, "read"):
        image = io.read(source)
    else:
        raise UsageError(
            "a source is a path, bytes, a file object, an array, a tensor, a Pillow image or an Image, "
            f"not {type(source).__name__}"
        )
    return _restated(image, stated)


def like(source: Any, image: Image) -> Any:
    """`image` as the kind of thing that `source` is. A path or a file object gives the `Image` itself."""
    if isinstance(source, np.ndarray):
        return as_array(image, source)
    if tensors.is_tensor(source):
        return source.detach().clone() if image.is_grey else tensors.like(source, join_channels(image))
    if isinstance(source, _BYTES):
        file = BytesIO()
        io.write(image, file, format=image.metadata.format or "tiff")  # A developed RAW has no format.
        return file.getvalue()
    if _is_pillow(source):
        from uncast.io.formats import pillow

        return pillow.like(source, image)
    return image


def as_array(image: Image, source: np.ndarray) -> np.ndarray:
    return source.copy() if image.is_grey else join_channels(image).astype(source.dtype, copy=False)


def _is_pillow(source: object) -> bool:
    """Without importing Pillow, which another thread may be half-way through."""
    return isinstance(source, getattr(sys.modules.get("PIL.Image"), "Image", ()))


def _restated(image: Image, stated: dict[str, Any]) -> Image:
    if not stated:
        return image
    frames = tuple(_restated(frame, stated) for frame in image.frames)
    if stated.get("encoding", image.encoding) != image.encoding:
        if image.metadata.format == "raw":
            raise UncastError("a camera RAW file is always sensor RGB, so its encoding cannot be set")
        stated = stated | {"curve": None, "matrix": None if stated["encoding"] == "raw" else image.matrix}
    return replace(image, **stated, frames=frames)


def _from_array(array: np.ndarray, stated: dict[str, Any]) -> Image:
    if array.dtype.kind not in "uif":
        raise UncastError(f"pixels must be integers or floats, not {array.dtype}")
    if "encoding" not in stated and array.dtype != np.uint8:
        raise UsageError(f'{array.dtype} pixels must state their encoding: "srgb", "linear" or "raw"')
    pixels, alpha = split_channels(np.asarray(array))
    image = Image(pixels, alpha=alpha, one_channel=array.ndim == 2 or array.shape[2] < 3, **stated)
    if array.dtype.kind == "f" and "white" not in stated and _share_between(pixels, 2, np.inf) > 0.5:
        raise UncastError("floats run from 0 to 1, but most of these are above 2: state their scale with white=")
    return image


def _from_tensor(tensor: Any, stated: dict[str, Any]) -> Image:
    """Floats are sRGB from 0 to 1 unless stated, as in torchvision."""
    array = tensors.as_array(tensor)
    if array.dtype.kind != "f" or "encoding" in stated:
        return _from_array(array, stated)
    image = _from_array(array, stated | {"encoding": "srgb"})
    if _share_between(image.pixels, -np.inf, -0.1) > 0.02:
        raise UncastError("floats run from 0 to 1, but many of these are negative: balance before you normalise")
    return image


def _share_between(pixels: np.ndarray, low: float, high: float) -> float:
    """Judged from a few pixels, and 0 if there are too few to judge."""
    few = pixels[:: 1 + len(pixels) // 16, :: 1 + pixels.shape[1] // 16]
    return float(np.mean((few > low) & (few < high))) if few.size > 12 else 0.0

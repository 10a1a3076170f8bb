"""`estimate` and `correct`, as users call them."""

import os
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any, overload

import numpy as np

from uncast.api import batches
from uncast.api.correcting import correct_image
from uncast.api.finding import find_light, prepared
from uncast.api.sources import Source, about, like, opened
from uncast.core.averaging import consensus
from uncast.core.edit import Edit, FilePath
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.correction.correction import Correction
from uncast.errors import UncastError, UsageError
from uncast.estimators import registry
from uncast.io.cube import write_cube

if TYPE_CHECKING:
    import PIL.Image

type Method = registry.Method | Edit | Illuminant | np.ndarray | tuple[float, float, float] | list[float]
"""A way to find the light, the light itself, or a whole `Edit`."""


@overload
def estimate(source: FilePath | bytes | IO[bytes] | Image, method: Method = ..., **options: Any) -> Illuminant: ...
@overload
def estimate(source: Any, method: Method = ..., **options: Any) -> Any: ...
def estimate(source: Any, method: Method = "auto", **options: Any) -> Any:
    """The colour of the light in a photo, in the photo's own linear RGB. A batch gives a list of lights.

    Args:
        source: A path, a file's bytes, a file object, a Pillow image, an `Image`, an (H, W, 3) RGB array,
            a (3, H, W) tensor, or a batch: (N, H, W, 3) or a tensor of (N, 3, H, W).
        method: A name from `uncast list`, a model file, a function from a `Preview` to an `Illuminant`, or an `Edit`.
        options: The fields of `Edit` that find a light or say what the values are, and a method's parameters.
    """
    for control in ("strength", "warmth"):
        if control in options:
            raise UsageError(f"{control} is an option of correct, and does nothing to an estimate")
    edit = Edit.of(method, **options)
    return batches.estimate_batch(source, edit) if batches.is_batch(source) else find_light(source, edit)


def estimate_shared(sources: Iterable[Source], method: Method = "auto", **options: Any) -> Illuminant:
    """One light for photos that were taken under it. Takes the options of `estimate`."""
    if isinstance(sources, str | os.PathLike | bytes):
        raise UsageError("estimate_shared takes a list of sources, not a single one")
    lights = [estimate(source, method, **options) for source in sources]
    if not lights:
        raise UncastError("there are no photos to take a shared light from")
    if len({(light.encoding == "raw", light.to_srgb is None) for light in lights}) > 1:
        raise UncastError(
            "RAW and finished photos, or known and unknown sensors, cannot share one light; run each kind"
        )
    return consensus(lights)


@overload
def correct(source: np.ndarray, method: Method = ..., **options: Any) -> np.ndarray: ...
@overload
def correct(source: bytes, method: Method = ..., **options: Any) -> bytes: ...
@overload
def correct(source: FilePath | IO[bytes] | Image, method: Method = ..., **options: Any) -> Image: ...
@overload
def correct(source: PIL.Image.Image, method: Method = ..., **options: Any) -> PIL.Image.Image: ...
@overload
def correct(source: Any, method: Method = ..., **options: Any) -> Any: ...
def correct(source: Any, method: Method = "auto", **options: Any) -> Any:
    """The photo without its cast, as the same kind of thing as `source`, which is left alone.

    A path or a file object gives an `Image`. Bytes give a file of the same format, or a TIFF for a camera RAW.

    Args:
        method: As for `estimate`; or a light, or a file that one was saved in.
        options: Any fields of `Edit`, such as `strength` and `warmth`, and a method's parameters.
    """
    edit = Edit.of(method, **options)
    if batches.is_batch(source):
        return batches.correct_batch(source, edit)
    with about(source):
        image = opened(source, edit)
        fixed = correct_image(image, edit)
        if isinstance(source, bytes) and fixed.has_same_pixels(image):
            return source  # Encoding it again could only lose quality.
        return like(source, fixed)


def save_cube(source: Source, path: FilePath, method: Method = "auto", **options: Any) -> None:
    """Write what `correct` would do to a photo, with the same options, as a 3D LUT."""
    edit = Edit.of(method, **options)
    with about(source):
        image = opened(source, edit)
        write_cube(Correction.of(image.space, find_light(image, edit), edit), path)


class WhiteBalance:
    """`correct` with its options set, as a transform for torchvision's `Compose`. It can be sent to other processes.

    Anything that follows the image, such as a label, is passed through.
    """

    def __init__(self, method: Method = "auto", **options: Any) -> None:
        self.edit = prepared(Edit.of(method, **options))

    def __call__(self, image: Any, *others: Any) -> Any:
        balanced = correct(image, self.edit)
        return (balanced, *others) if others else balanced

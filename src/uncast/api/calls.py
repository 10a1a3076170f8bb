"""`estimate` and `correct`, as users call them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from uncast.api.correcting import correct_image
from uncast.api.finding import find_light
from uncast.api.sources import Source, about, like, opened
from uncast.core.edit import Edit, FilePath
from uncast.core.illuminant import Illuminant, consensus
from uncast.core.image import Image
from uncast.errors import UncastError, UsageError
from uncast.estimators import registry

if TYPE_CHECKING:
    import PIL.Image

type Method = registry.Method | Edit | Illuminant | np.ndarray | tuple[float, float, float] | list[float]
"""A way to find the light, the light itself, or a whole `Edit`."""


def estimate(source: Source, method: Method = "auto", **options: Any) -> Illuminant:
    """The colour of the light in a photo, in the photo's own linear RGB.

    Args:
        source: A path, an (H, W, 3) RGB array, a Pillow image or an `Image`.
        method: A name from `uncast list`, a model file, a function from a `Preview` to an `Illuminant`, or an `Edit`.
        options: The fields of `Edit` that find a light or say what the values are, and a method's parameters.
    """
    for control in ("strength", "warmth"):
        if control in options:
            raise UsageError(f"{control} is an option of correct, and does nothing to an estimate")
    return find_light(source, Edit.of(method, **options))


def estimate_shared(sources: Iterable[Source], method: Method = "auto", **options: Any) -> Illuminant:
    """One light for photos that were taken under it. Takes the options of `estimate`."""
    return shared([estimate(source, method, **options) for source in sources])


def shared(lights: list[Illuminant]) -> Illuminant:
    """The consensus of estimates that can be compared."""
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
def correct(source: FilePath | Image, method: Method = ..., **options: Any) -> Image: ...
@overload
def correct(source: PIL.Image.Image, method: Method = ..., **options: Any) -> PIL.Image.Image: ...
def correct(source: Source, method: Method = "auto", **options: Any) -> Any:
    """The photo without its cast: the same kind of thing as `source` (an `Image` for a path), which is left alone.

    Args:
        method: As for `estimate`; or a light, or a file that one was saved in.
        options: Any fields of `Edit`, such as `strength` and `warmth`, and a method's parameters.
    """
    edit = Edit.of(method, **options)
    with about(source):
        return like(source, correct_image(opened(source, edit), edit))

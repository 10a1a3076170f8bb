"""`estimate` and `correct`: the one path that photos, video and the viewer all take."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from uncast.api.sources import FilePath, Source, as_image, as_mask, like
from uncast.colour.spaces import Encoding
from uncast.core.illuminant import NEUTRAL, Illuminant, consensus
from uncast.core.image import Image
from uncast.core.preview import Preview
from uncast.correction import formula
from uncast.errors import UncastError, UsageError, naming
from uncast.estimators import registry
from uncast.estimators.grey_card import GreyCard, Region, cropped
from uncast.io.lights import load_light

if TYPE_CHECKING:
    import PIL.Image

type Method = registry.Method | Illuminant | np.ndarray | tuple[float, float, float] | list[float]
"""A way to find the light, or the light itself."""


def given_light(method: Method) -> Illuminant | None:
    """The light, if `method` is one or names a saved one."""
    if isinstance(method, np.ndarray | tuple | list):
        return Illuminant(np.asarray(method))
    if isinstance(method, str | os.PathLike) and os.fspath(method).lower().endswith(".json"):
        return load_light(method)
    return method if isinstance(method, Illuminant) else None


def check_choices(method: Method, local: bool | None, mask: object, region: Region | None) -> None:
    """Refuse options that would have no effect."""
    if isinstance(method, Illuminant) and (local or mask is not None or region is not None):
        raise UsageError("a given light is applied as it is, so it takes no mask, region or local")
    if region is not None and (local or mask is not None or method != "auto"):
        raise UsageError("a grey region is measured directly, so it takes no method, mask or local")


def _about(source: Source) -> AbstractContextManager[None]:
    return naming(os.fspath(source)) if isinstance(source, str | os.PathLike) else nullcontext()


def estimate(
    source: Source,
    method: Method = "auto",
    *,
    local: bool | None = None,
    mask: np.ndarray | FilePath | None = None,
    region: Region | None = None,
    encoding: Encoding | None = None,
    black: float | None = None,
    white: float | None = None,
    **parameters: float,
) -> Illuminant:
    """The colour of the light in a photo, in the photo's own linear RGB.

    Args:
        source: A path, an (H, W, 3) RGB array, a Pillow image or an `Image`.
        method: A name from `uncast list`, a model file, or a function from a `Preview` to an `Illuminant`.
        local: True for a map of mixed light, False for one light. By default, whichever the method gives.
        mask: (H, W), true for the pixels to use; or a picture that is light there.
        region: (x, y, width, height) of something grey, which is measured instead.
        encoding: "srgb", "linear" or "raw". Files say their own, and uint8 arrays default to "srgb".
        black, white: The values of no light and full scale, if not 0 and the dtype's top (1 for floats).
        parameters: Those of a statistical method, such as `p` and `sigma`.
    """
    with _about(source):
        light = given_light(method)
        check_choices(light or method, local, mask, region)
        if light is not None:
            return light
        estimator = GreyCard() if region else registry.resolve(method, local, **parameters)  # type: ignore[arg-type]
        image = as_image(source, encoding, black, white, quick=mask is None and region is None)
        if image.is_grey:
            return replace(NEUTRAL, confidence=0.0, encoding=image.encoding, to_srgb=image.to_srgb)
        image = cropped(image, region) if region else image
        preview = Preview.of(image, registry.preview_size(estimator), as_mask(mask, image))
        if mask is not None and not preview.pixels.any() and Preview.of(image).mask.any():
            raise UncastError("the mask leaves no pixels to use")
        return registry.run(estimator, preview, local)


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
def correct(
    source: Source,
    method: Method = "auto",
    *,
    strength: float = 1.0,
    warmth: float = 0.0,
    encoding: Encoding | None = None,
    black: float | None = None,
    white: float | None = None,
    **options: Any,
) -> Any:
    """The photo without its cast: the same kind of thing as `source` (an `Image` for a path), which is left alone.

    Args:
        method: As for `estimate`, whose other options apply too; or a light, or a file that one was saved in.
        strength: How much of the cast to remove, from 0 to 2.
        warmth: Mireds by which to make the result warmer, or cooler if negative.
    """
    formula.check_controls(strength, warmth)
    with _about(source):
        image = as_image(source, encoding, black, white)
        light, frames = NEUTRAL, []
        for frame in (image, *image.frames):
            if frame is image or frame.metadata.is_separate:
                light = estimate(frame, method, **options)
            frames.append(formula.apply(frame, light, strength, warmth))
        return like(source, replace(frames[0], frames=tuple(frames[1:])))

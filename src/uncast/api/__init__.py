"""The one path that photos, video and the viewer all take."""

import os

import numpy as np

from uncast.api.calls import Method, correct, estimate, estimate_shared, shared
from uncast.api.correcting import correct_image
from uncast.api.finding import find_light, model_file, prepared
from uncast.api.sources import like, opened
from uncast.core.edit import Region
from uncast.core.illuminant import Illuminant
from uncast.errors import UsageError
from uncast.io.lights import load_light

__all__ = [
    "Method",
    "correct",
    "correct_image",
    "estimate",
    "estimate_shared",
    "find_light",
    "like",
    "model_file",
    "opened",
    "prepared",
    "shared",
]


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

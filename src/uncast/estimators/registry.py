"""Methods by name."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from uncast.core import spec
from uncast.core.illuminant import FAINTEST, Illuminant
from uncast.core.preview import SIZE, Preview
from uncast.errors import UncastError, UsageError, naming
from uncast.estimators.learned import Model
from uncast.estimators.shipped import model_path
from uncast.estimators.statistical import PCA, GreyEdge, GreynessIndex

Estimator = Callable[[Preview], Illuminant]
"""Anything that finds the light in a preview. An attribute `preview_size` asks for another size than 512."""

Method = str | os.PathLike[str] | Estimator


@dataclass(frozen=True)
class Auto:
    """The shipped model that suits the source's encoding."""

    local: bool = False
    preview_size = 256

    def model_for(self, encoding: str) -> Model:
        return _shipped_model(("auto-raw" if encoding == "raw" else "auto-photo") + ("-local" if self.local else ""))

    def __call__(self, preview: Preview) -> Illuminant:
        return self.each([preview])[0]

    def each(self, previews: Sequence[Preview]) -> list[Illuminant]:
        """For previews of one encoding."""
        return self.model_for(previews[0].encoding).each(previews) if previews else []


@dataclass(frozen=True)
class AsShot:
    preview_size = 2

    def __call__(self, preview: Preview) -> Illuminant:
        if preview.as_shot is None:
            raise UncastError("as-shot needs a RAW file in which the camera recorded a usable white balance")
        return Illuminant(preview.as_shot)


@dataclass(frozen=True)
class Tiled:
    """A map from a method that gives one light, by running it on a grid of tiles (Gijsenij, Lu and Gevers 2012)."""

    estimator: Estimator
    tiles: int = 4

    def __call__(self, preview: Preview) -> Illuminant:
        whole = self.estimator(preview)
        rows, columns = (
            [slice(*ends) for ends in itertools.pairwise(np.linspace(0, side, min(self.tiles, side) + 1, dtype=int))]
            for side in preview.mask.shape
        )
        lights = [[self.estimator(preview.crop(down, across)) for across in columns] for down in rows]
        return replace(whole, map=np.array([[(whole if x.confidence == 0 else x).rgb for x in row] for row in lights]))


def _no_cast(preview: Preview) -> Illuminant:
    return Illuminant(preview.space.no_cast.clip(FAINTEST))


METHODS: dict[str, tuple[str, Estimator | None]] = {
    "auto": ("The shipped network for the source's encoding; the most accurate", Auto()),
    "grey-world": ("The mean colour", GreyEdge()),
    "white-patch": ("The brightest value of each channel", GreyEdge(p=np.inf)),
    "shades-of-grey": ("A Minkowski mean", GreyEdge(p=6.0)),
    "general-grey-world": ("A Minkowski mean after smoothing", GreyEdge(p=6.0, sigma=2.0)),
    "grey-edge": ("A Minkowski mean of gradients", GreyEdge(1, 6.0, 2.0)),
    "grey-edge-2": ("A Minkowski mean of second derivatives", GreyEdge(2, 6.0, 2.0)),
    "pca": ("The main direction of the brightest and darkest pixels", PCA()),
    "greyness-index": ("The mean of the pixels most likely to be grey", GreynessIndex()),
    "googlenet": ("GoogLeNet with an angular loss (sensor RGB)", None),
    "fc4": ("SqueezeNet-FC4, with a confidence map (sensor RGB)", None),
    "mem": ("MEM CNN: a map for mixed light (sensor RGB)", None),
    "as-shot": ("What the camera chose (RAW files)", AsShot()),
    "none": ("No cast (for RAW, the camera's balance), as a baseline or for warmth alone", _no_cast),
}
"""A description and an estimator for each name. None stands for the shipped model file of that name."""


def known_name(name: str) -> str | None:
    """The key in `METHODS` for a name in any of its spellings."""
    key = name.lower().replace("gray", "grey").replace("_", "-")
    return key if key in METHODS else None


def load_model(model: str) -> Model:
    """A shipped model or a model file, loaded once for as long as the file stays the same."""
    path = model_path(model)
    with naming(path):
        return _load_model(path.absolute(), path.stat().st_mtime_ns)


@cache
def _shipped_model(name: str) -> Model:
    return load_model(name)


@lru_cache(8)
def _load_model(path: Path, _changed: int) -> Model:
    return Model(path)


def resolve(method: Method, local: bool | None = None, **parameters: float) -> Estimator:
    """The estimator for a name (with any `:key=value` parameters), a model file or an estimator."""
    if isinstance(method, str | os.PathLike):
        name, options = spec.split(os.fspath(method))
        if known := known_name(name):
            estimator = METHODS[known][1] or load_model(known)
        elif model_path(name).is_file() or Path(name).suffix or os.sep in name:
            estimator = load_model(name)
        else:
            raise spec.unknown("method", name, METHODS)
    elif callable(method):
        name, estimator, options = "this method", method, {}
    else:
        raise UsageError(f"a method is a name, a model file or an estimator, not {type(method).__name__}")
    if settings := {**options, **parameters}:
        if not isinstance(estimator, GreyEdge | PCA | GreynessIndex):
            raise UsageError(f"{name} has no parameter {next(iter(settings))}")
        estimator = spec.configured(estimator, settings)
    if local and isinstance(estimator, Auto):
        return Auto(local=True)
    is_global_model = isinstance(estimator, Model) and estimator.card.output == "global"
    if local and (is_global_model or isinstance(estimator, GreyEdge | PCA | GreynessIndex)):
        return Tiled(estimator)
    return estimator


def preview_size(estimator: Estimator) -> int:
    return getattr(estimator, "preview_size", SIZE)


def run(estimator: Estimator, preview: Preview, local: bool | None = None) -> Illuminant:
    """The estimator's light, marked with the preview's colour space. `local=False` pools a map."""
    return _marked(estimator(preview), preview, local)


def run_each(estimator: Estimator, previews: Sequence[Preview], local: bool | None = None) -> list[Illuminant]:
    """`run` for previews of one encoding. Networks take them together, which is faster."""
    if len(previews) > 1 and isinstance(estimator, Auto | Model):
        return [_marked(*pair, local) for pair in zip(estimator.each(previews), previews, strict=True)]
    return [run(estimator, preview, local) for preview in previews]


def _marked(light: object, preview: Preview, local: bool | None) -> Illuminant:
    if not isinstance(light, Illuminant):
        raise UsageError(f"an estimator must return an Illuminant, not {type(light).__name__}")
    if light.confidence == 0 and preview.space.is_sensor:
        light = replace(_no_cast(preview), confidence=0.0)
    light = light.in_space(preview.to_srgb).measured_in(preview.space)
    return light.pooled() if local is False else light

"""Find the light that an `Edit` asks for."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from uncast.api.masks import as_mask, read_mask
from uncast.api.sources import Source, about, opened
from uncast.core import spec
from uncast.core.edit import Edit
from uncast.core.illuminant import NEUTRAL, Illuminant
from uncast.core.image import Image
from uncast.core.preview import Preview
from uncast.errors import UncastError, naming
from uncast.estimators import registry, shipped
from uncast.estimators.grey_card import light_of_regions
from uncast.io.lights import load_light


def find_light(source: Source, edit: Edit) -> Illuminant:
    """The light that `edit` gives, or else the one that it finds in `source`, in that source's linear RGB."""
    light = given_light(edit)
    if light is not None:
        return light
    with about(source):
        estimator = estimator_of(edit)
        return _estimated(estimator, [opened(source, edit)], edit)[0]


def find_lights(images: Sequence[Image], edit: Edit) -> list[Illuminant]:
    """`find_light` for images of one encoding, as `opened` gave them. It is faster than a loop."""
    light = given_light(edit)
    return _estimated(estimator_of(edit), images, edit) if light is None else [light] * len(images)


def _estimated(estimator: registry.Estimator, images: Sequence[Image], edit: Edit) -> list[Illuminant]:
    lights = {image: replace(NEUTRAL, confidence=0.0).measured_in(image.space) for image in images if image.is_grey}
    coloured = [image for image in images if not image.is_grey]
    if edit.region:
        lights |= {image: light_of_regions(image, edit.region, bool(edit.local)) for image in coloured}
    else:
        previews = [preview_for(estimator, image, edit) for image in coloured]
        for image, light in zip(coloured, registry.run_each(estimator, previews, edit.local), strict=True):
            lights[image] = light.measured_in(image.space) if image.camera else light
    return [lights[image] for image in images]


def given_light(edit: Edit) -> Illuminant | None:
    """The light of an edit that needs no photo to find it."""
    if edit.reference is not None:
        return find_light(edit.reference, replace(edit, reference=None))
    if edit.kelvin is not None:
        return Illuminant.from_kelvin(edit.kelvin, edit.tint)
    if isinstance(edit.light, str | os.PathLike):
        return load_light(edit.light)
    if edit.light is None or isinstance(edit.light, Illuminant):
        return edit.light
    with naming("the light", "is not an array of numbers"):
        colours = np.asarray(edit.light)
    return Illuminant(colours)


def prepared(edit: Edit) -> Edit:
    """An edit for many files. It fails now on what would fail for each, and a given light is read only once.

    Its paths are absolute, for workers in other folders.
    """
    light = given_light(edit)
    if light is not None:
        return edit.with_light(light)
    estimator_of(edit)
    if model := model_file(edit):
        edit = replace(edit, method=str(model.absolute()))
    if isinstance(edit.mask, str | os.PathLike):
        read_mask(edit.mask)
        edit = replace(edit, mask=Path(edit.mask).absolute())
    return edit


def model_file(edit: Edit) -> Path | None:
    """The user's own model that the edit names, if any."""
    if callable(edit.method) or registry.known_name(spec.split(os.fspath(edit.method))[0]):
        return None
    path = shipped.model_path(os.fspath(edit.method))
    return None if path.parent == shipped.FOLDER else path


def estimator_of(edit: Edit) -> registry.Estimator:
    if edit.chart:
        from uncast.estimators.chart import Chart

        return Chart()
    return registry.resolve(edit.method, edit.local, **edit.parameters)


def preview_for(estimator: registry.Estimator, image: Image, edit: Edit) -> Preview:
    preview = Preview.of(image, registry.preview_size(estimator), as_mask(edit.mask, image))
    if edit.mask is not None and not preview.pixels.any() and Preview.of(image).mask.any():
        raise UncastError("the mask leaves no pixels to use")
    return preview

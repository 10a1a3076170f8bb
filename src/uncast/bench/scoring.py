"""Score one estimator on one sample. Every method is scored the same way."""

from dataclasses import dataclass, replace

import numpy as np

from uncast import io
from uncast.colour.spaces import SRGB
from uncast.core.bands import for_bands
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image, upright
from uncast.core.metrics import angular_error, delta_e, lab, region_medians
from uncast.correction.correction import Correction
from uncast.datasets import Sample
from uncast.errors import UncastError, naming
from uncast.estimators import registry
from uncast.estimators.learned import Model

CELLS = (6, 10)
ANGLE, PER_CELL, PER_PIXEL, DELTA_E, PIXEL_ANGLE = "angle", "per cell", "per pixel", "ΔE2000", "pixel angle"


@dataclass(frozen=True, eq=False)
class Score:
    sample: Sample
    errors: dict[str, float]
    """By measure; the first is the main one."""
    light: Illuminant
    """The estimate, with a large map reduced."""
    trained_on: bool
    """Whether the model's card lists this image as training data."""


def score(estimator: registry.Estimator, sample: Sample, local: bool | None = None) -> Score:
    with naming(sample.path):
        preview = sample.preview(registry.preview_size(estimator))
        light = registry.run(estimator, preview, local)
        if sample.reference:
            errors = picture_errors(corrected(sample.image(), light), io.read(sample.reference))
        else:
            truth = sample.light()
            errors = {ANGLE: angular_error(light, truth)} if truth.is_global else _map_errors(light, truth)
        model = estimator.model_for(preview.encoding) if isinstance(estimator, registry.Auto) else estimator
        model = model.estimator if isinstance(model, registry.Tiled) else model
        small = light if light.map.size < 2000 else replace(light, map=light.upsampled(24, 24), weights=None)
        return Score(sample, errors, small, isinstance(model, Model) and was_trained_on(model, sample))


def was_trained_on(model: Model, sample: Sample) -> bool:
    return not model.card.training_ids.isdisjoint((sample.id, sample.id_in_format_1))


def corrected(image: Image, light: Illuminant) -> Image:
    return Correction.of(image.space, light, Edit()).apply(image)


def _map_errors(light: Illuminant, truth: Illuminant) -> dict[str, float]:
    known = np.ones(truth.map.shape[:2], bool) if truth.weights is None else truth.weights > 0
    if not known.any():
        raise UncastError("its true light is unknown everywhere")
    rows, columns = np.minimum(CELLS, known.shape)
    cells, counted = region_medians(truth.map, known, rows, columns)
    estimated = light.map if light.is_global else region_medians(light.upsampled(*known.shape), known, rows, columns)[0]
    return {PER_CELL: float(angular_error(estimated, cells)[counted].mean()), PER_PIXEL: angular_error(light, truth)}


def picture_errors(result: Image, truth: Image) -> dict[str, float]:
    result_pixels, truth_pixels = (upright(image.pixels, image.metadata.orientation) for image in (result, truth))
    if result_pixels.shape != truth_pixels.shape:
        raise UncastError("it and its truth differ in size")
    sums = {}

    def measure(rows: slice) -> None:
        first, second = _linear_srgb(result, result_pixels[rows]), _linear_srgb(truth, truth_pixels[rows])
        angles = angular_error(SRGB.encode(first.clip(0)), SRGB.encode(second.clip(0)))  # NaN where either is black.
        sums[rows.start] = delta_e(lab(first), lab(second)).sum(), np.nansum(angles), np.isfinite(angles).sum()

    height, width = truth_pixels.shape[:2]
    for_bands(measure, height, width)
    difference, angle, count = np.sum([sums[top] for top in sorted(sums)], axis=0)
    return {DELTA_E: float(difference / (height * width)), PIXEL_ANGLE: float(angle / max(count, 1))}


def _linear_srgb(image: Image, pixels: np.ndarray) -> np.ndarray:
    linear = image.levels.decode(pixels)
    return linear if image.matrix is None else linear @ image.matrix.T

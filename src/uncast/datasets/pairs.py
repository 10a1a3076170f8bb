"""Datasets of photos before and after a correction."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from uncast import io
from uncast.colour.curves import SRGB
from uncast.colour.spaces import IDENTITY
from uncast.core.illuminant import NEUTRAL, Illuminant
from uncast.core.image import upright
from uncast.core.preview import Preview, resized
from uncast.correction.finished import balanced
from uncast.correction.rendering import light_from_working
from uncast.datasets.finished import PICTURE
from uncast.datasets.folder import Folder
from uncast.datasets.sample import Sample
from uncast.errors import UncastError, naming
from uncast.estimators.learned import model_pixels

SIDE = 64
UNTOUCHED = 0.015
"""A cast, in log chroma, below which an editor is taken to have left the balance alone."""


def load(folder: Folder) -> Iterator[Sample]:
    """`input/NAME` goes with `truth/NAME`, in any format."""
    pictures = folder.matching(PICTURE)
    truths = {(path.parent.parent, path.stem): path for path in pictures if path.parent.name.lower() == "truth"}
    for path in pictures:
        if path.parent.name.lower() == "input":
            truth = truths.get((path.parent.parent, path.stem))
            if truth is None:
                raise UncastError(f"{path}: there is no picture of that name in truth/")
            yield Sample(path, partial(light_between, path, truth), reference=truth)


def light_between(before: Path, after: Path) -> Illuminant:
    """The light whose removal takes the first photo's hues closest to the second's. Brightness may differ."""
    (wrong, shape), (right, other_shape) = _colours(before), _colours(after)
    if abs(shape / other_shape - 1) > 0.03:
        raise UncastError(f"{before}: its truth has another shape; export both without a crop")
    usable = (wrong.max(axis=1) > 0.1) & (right.max(axis=1) > 0.1)
    wrong, right = wrong[usable], right[usable]

    def light(cast: np.ndarray) -> Illuminant:
        return Illuminant(light_from_working(np.exp([cast[0], 0, cast[1]])), encoding="srgb", to_srgb=IDENTITY)

    def misses(cast: np.ndarray) -> np.ndarray:
        return (_hues(balanced(wrong, light(cast)).clip(0, 1)) - _hues(right)).ravel()

    cast, step = np.zeros(2), 0.02
    for _ in range(8):  # Gauss-Newton, weighed so that the median counts and retouched parts do not.
        miss = misses(cast)
        slopes = np.column_stack([misses(cast + nudge) - miss for nudge in np.eye(2) * step]) / step
        weights = (abs(miss) + 0.005) ** -0.5
        cast -= np.linalg.lstsq(slopes * weights[:, None], miss * weights)[0].clip(-0.4, 0.4)
    return light(cast) if np.hypot(*cast) > UNTOUCHED else NEUTRAL


def _colours(path: Path) -> tuple[np.ndarray, float]:
    """A grid of stored sRGB colours over the upright photo, and its height over its width."""
    image = io.read(path)
    with naming(path):
        if image.encoding != "srgb":
            raise UncastError("pairs are finished photos, and this one is linear or sensor RGB")
    picture = upright(model_pixels(Preview.of(image, 2 * SIDE)), image.metadata.orientation)
    height, width = upright(image.pixels, image.metadata.orientation).shape[:2]
    return SRGB.encode(resized(picture, SIDE, SIDE)).reshape(-1, 3), height / width


def _hues(stored: np.ndarray) -> np.ndarray:
    return stored / (stored.sum(axis=1, keepdims=True) + 0.03)

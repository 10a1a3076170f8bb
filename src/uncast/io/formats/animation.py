"""The frames of an animation, ready to be coded one by one. Libraries that code them together merge equal ones."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uncast.core.image import Image
from uncast.io.conversion import at_depth


class Patch(NamedTuple):
    """A rectangle that takes the place of what was shown there."""

    left: int
    top: int
    samples: np.ndarray


def frames(image: Image) -> Iterator[np.ndarray]:
    """8-bit samples, with the same channels in each."""
    pages = (image, *image.frames)
    is_grey, has_alpha = all(page.is_grey for page in pages), any(page.alpha is not None for page in pages)
    for page in pages:
        page = at_depth(page, 8)
        colour = page.pixels[..., 0] if is_grey else page.pixels
        alpha = np.full(colour.shape[:2], 255, np.uint8) if page.alpha is None else page.alpha
        yield np.dstack([colour, alpha]) if has_alpha else np.ascontiguousarray(colour)


def patches(pictures: Iterator[np.ndarray]) -> Iterator[Patch]:
    """All of the first, and then what differs from the one before: at least a pixel, at even offsets as WebP needs."""
    before = next(pictures)
    yield Patch(0, 0, before)
    for picture in pictures:
        differs = np.atleast_3d(picture != before).any(axis=2)
        rows, columns = _span(differs.any(axis=1)), _span(differs.any(axis=0))
        yield Patch(columns.start, rows.start, np.ascontiguousarray(picture[rows, columns]))
        before = picture


def _span(differs: np.ndarray) -> slice:
    places = np.flatnonzero(differs).tolist() or [0]
    return slice(places[0] // 2 * 2, places[-1] + 1)


def ticks(durations: tuple[float, ...], per_second: int) -> list[int]:
    """Milliseconds on another clock. It is the times that are rounded, so that errors do not add up."""
    times = [round(time * per_second / 1000) for time in itertools.accumulate(durations, initial=0)]
    return [end - start for start, end in itertools.pairwise(times)]

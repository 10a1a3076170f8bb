"""The value at which a sensor stops responding. Set too high, it leaves blown highlights magenta."""

from typing import Any

import numpy as np

_LOWEST_PLATEAU = 0.6
"""As a share of the stated range. White levels are wrong by less than this."""
_STEP = 5
"""Between the rows that are looked at. It is prime to every mosaic's period, so all colours are seen."""


def stated_white(raw: Any) -> int:
    """The camera's own white level where it gives one, which is often below the format's."""
    own = min(raw.camera_white_level_per_channel or (0,))
    return own if raw.white_level / 2 < own < raw.white_level else raw.white_level


def true_white(raw: Any, black: int, stated: int) -> int:
    """`stated`, or the lower value at which the brightest pixels pile up."""
    values = raw.raw_image_visible[::_STEP]
    bright = values[values > black + _LOWEST_PLATEAU * (stated - black)]
    fewest = max(16, values.size // 20_000)  # More than there are hot pixels.
    if len(bright) < fewest:
        return stated
    top = int(np.partition(bright, -fewest)[-fewest])
    if top >= stated:
        return stated
    margin = max(1, (top - black) // 200)
    piled = np.count_nonzero(bright > top - margin)
    just_below = np.count_nonzero(bright > top - 8 * margin) - piled
    # Noise and shading thin out towards the top; clipping ends in a heap. So does a flat patch in a drawn image, but
    # that has no slope leading up to it, and is not equally bright in every colour.
    if piled > just_below and (just_below or _in_every_colour(raw, values > top - margin, fewest)):
        return top - margin
    return stated


def _in_every_colour(raw: Any, piled: np.ndarray, fewest: int) -> bool:
    colours = piled.nonzero()[2] if piled.ndim == 3 else raw.raw_colors_visible[::_STEP][piled]
    return bool(np.bincount(colours, minlength=3)[:3].min() > fewest / 4)

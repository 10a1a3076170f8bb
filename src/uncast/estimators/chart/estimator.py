"""The light on a chart's greys."""

from dataclasses import dataclass, replace

import numpy as np

from uncast.core.illuminant import Illuminant
from uncast.core.preview import CLIPPED, Preview
from uncast.errors import UncastError
from uncast.estimators.chart.search import GREYS, patch_colours
from uncast.estimators.grey_card import GreyCard


class NoChart(UncastError):
    """The photo shows no chart that can be measured."""


@dataclass(frozen=True)
class Chart:
    """A sensor is linear, so its greys share one light. A finished photo's light also carries the greys themselves."""

    preview_size = 1536

    def __call__(self, preview: Preview) -> Illuminant:
        colours = patch_colours(preview.pixels)
        if colours is None:
            raise NoChart("no 24-patch colour chart was found; it must be whole, sharp and a 20th of the frame wide")
        greys = colours[GREYS]
        is_seen = greys.any(axis=1)
        is_measured = is_seen & (greys.max(axis=1) < CLIPPED)
        if not is_measured[:-1].any():  # Black alone is mostly flare and noise.
            raise NoChart("the colour chart's greys are clipped or hidden; photograph it darker")
        if preview.space.is_sensor:
            return _light_on(greys[is_measured], preview)
        to_srgb = np.eye(3) if preview.to_srgb is None else preview.to_srgb
        middle = min(np.flatnonzero(is_measured), key=lambda index: abs(greys[index].mean() - 0.25))
        return replace(_light_on(greys[[middle]], preview), greys=greys[is_seen] @ to_srgb.T)


def _light_on(greys: np.ndarray, preview: Preview) -> Illuminant:
    return GreyCard()(replace(preview, pixels=greys[None], mask=np.ones((1, len(greys)), bool)))

"""Correct a clip's decoded frames, one after another."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from uncast import api
from uncast.core.bands import using_cores
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.video.frames import Picture, allows_blocks
from uncast.video.shots import Shot
from uncast.video.tracking import Tracker


class Corrector:
    """For one pass from a clip's start. With `shots` it holds their lights, and without them it tracks the light."""

    def __init__(self, edit: Edit, shots: list[Shot] | None, orientation: int, by_blocks: bool) -> None:
        self._tracker, self._orientation = Tracker(edit), orientation
        self._by_blocks = by_blocks and allows_blocks(edit)
        self._locked: Iterator[Illuminant] | None = None
        if shots:
            self._locked = itertools.chain.from_iterable(itertools.repeat(s.light, len(s.frames)) for s in shots)
        self._may_have_map = True

    def __call__(self, frame: Any) -> Any:
        """The next frame, corrected in place if it can be."""
        picture = Picture(frame, self._orientation, self._by_blocks)
        return picture.showing(self._corrected(picture.image))

    def changes(self, frame: Any) -> bool:
        """Whether correcting the next frame would change any pixel. The frame is left alone."""
        image = Picture(frame, self._orientation, self._by_blocks).image
        return not np.array_equal(image.pixels, self._corrected(image).pixels)

    def _corrected(self, image: Image) -> Image:
        with using_cores(1):  # The encoder keeps the others busy.
            image = api.opened(image, self._tracker.edit)
            return self._tracker.apply(image, self._light(image))

    def _light(self, image: Image) -> Illuminant:
        if self._locked is None:
            return self._tracker.estimate(image)
        locked = next(self._locked)
        if self._may_have_map:  # Only its overall colour is held: the pattern has to move with the picture.
            tracked = self._tracker.estimate(image)
            if not tracked.is_global:
                return tracked.recoloured(locked)
            self._may_have_map = tracked.confidence == 0  # A blank frame does not tell.
        return locked

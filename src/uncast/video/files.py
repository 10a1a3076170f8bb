"""Correct a video file."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from uncast import api
from uncast.core.bands import using_cores
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.errors import naming
from uncast.io.atomic import replacing
from uncast.video import remux, writing
from uncast.video.codecs import Sample
from uncast.video.encoding import SizeChangedError, Target
from uncast.video.frames import Picture
from uncast.video.reading import DAMAGED, Clip, Progress
from uncast.video.shots import Shot, find_shots
from uncast.video.tracking import Tracker

_BLOCK = 1 << 22


def correct_video(
    source: Path,
    path: Path,
    suffix: str,
    edit: Edit,
    *,
    lock: bool = False,
    quality: int | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write `path` in the container that `suffix` names, whole or not at all, and name what was left out.

    Args:
        lock: Read the clip twice, and hold one light for each shot.
        quality: From 1 to 100. Without it, a clip that needs no change is not encoded again.
        progress: Called for every frame of every pass. Whatever it raises stops the work.
    """
    with naming(source, DAMAGED):
        edit = api.prepared(edit)
        sample = Sample.of(source)
        shots = find_shots(source, edit, progress) if lock and not edit.gives_light else None

        def write(target: Target | None) -> list[str]:
            picture = writing.NewPicture(target, _Corrector(edit, shots)) if target else None
            with Clip(source, progress) as clip, replacing(path, like=source) as file:
                if picture is None and remux.is_same_container(source, suffix):
                    return _copy(clip, file)
                return writing.write(clip, picture, file, suffix, path.resolve().parent)

        may_copy = quality is None and remux.can_copy(source, suffix)
        if may_copy and not _changes(source, _Corrector(edit, shots), progress):
            return write(None)
        target = Target(sample, (sample.frame.width, sample.frame.height), quality)
        try:
            return write(target)
        except SizeChangedError:
            return write(replace(target, size=_largest_size(source, progress), may_resize=True))


class _Corrector:
    """Corrects each of a clip's frames in turn."""

    def __init__(self, edit: Edit, shots: list[Shot] | None) -> None:
        self._tracker = Tracker(edit)
        self._locked: Iterator[Illuminant] | None = None
        if shots:
            self._locked = itertools.chain.from_iterable(itertools.repeat(s.light, len(s.frames)) for s in shots)
        self._has_map = True

    def __call__(self, frame: Any, orientation: int) -> Any:
        picture = Picture(frame, orientation)
        return picture.showing(self.corrected(picture.image))

    def corrected(self, image: Image) -> Image:
        with using_cores(1):  # The encoder keeps the others busy.
            image = api.opened(image, self._tracker.edit)
            return self._tracker.apply(image, self._light(image))

    def _light(self, image: Image) -> Illuminant:
        if self._locked is None:
            return self._tracker.estimate(image)
        locked = next(self._locked)
        if self._has_map:  # Only its overall colour is held: the pattern has to move with the picture.
            tracked = self._tracker.estimate(image)
            if not tracked.is_global:
                return tracked.recoloured(locked)
            self._has_map = tracked.confidence == 0
        return locked


def _changes(source: Path, corrector: _Corrector, progress: Progress | None) -> bool:
    """Whether any pixel would change. The first frame nearly always tells."""
    with Clip(source, progress) as clip:
        images = (Picture(frame, clip.orientation).image for frame in clip.frames())
        return any(not np.array_equal(image.pixels, corrector.corrected(image).pixels) for image in images)


def _largest_size(source: Path, progress: Progress | None) -> tuple[int, int]:
    with Clip(source, progress) as clip:
        widths, heights = zip(*{(frame.width, frame.height) for frame in clip.frames()}, strict=True)
    return max(widths), max(heights)


def _copy(clip: Clip, file: IO[bytes]) -> list[str]:
    with clip.path.open("rb") as source:
        while block := source.read(_BLOCK):
            file.write(block)
            clip.report()
    return []

"""Correct a video file."""

from dataclasses import replace
from pathlib import Path
from typing import IO

from uncast import api
from uncast.core.edit import Edit
from uncast.errors import naming
from uncast.io.atomic import replacing
from uncast.video import remux, writing
from uncast.video.codecs import Sample
from uncast.video.corrector import Corrector
from uncast.video.encoding import SizeChangedError, Target
from uncast.video.reading import DAMAGED, Clip, Progress
from uncast.video.shots import find_shots

EXACT_FROM = 95
"""The quality from which each pixel is corrected by itself."""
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

        def corrector() -> Corrector:
            is_lossy = not sample.is_lossless and (quality or 0) < EXACT_FROM
            return Corrector(edit, shots, sample.orientation, by_blocks=is_lossy)

        def write(target: Target | None) -> list[str]:
            picture = writing.NewPicture(target, corrector()) if target else None
            with Clip(source, progress) as clip, replacing(path, like=source) as file:
                if picture is None and remux.is_same_container(source, suffix):
                    return _copy(clip, file)
                return writing.write(clip, picture, file, suffix, path.resolve().parent)

        may_copy = quality is None and remux.can_copy(source, suffix)
        # The first frame nearly always tells, and then the clip need not be opened again.
        if may_copy and not corrector().changes(sample.frame) and not _changes(source, corrector(), progress):
            return write(None)
        target = Target(sample, (sample.frame.width, sample.frame.height), quality)
        try:
            return write(target)
        except SizeChangedError:
            return write(replace(target, size=_largest_size(source, progress), may_resize=True))


def _changes(source: Path, corrector: Corrector, progress: Progress | None) -> bool:
    with Clip(source, progress) as clip:
        return any(map(corrector.changes, clip.frames()))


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

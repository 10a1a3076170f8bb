"""A clip's shots, each with one light."""

from dataclasses import dataclass
from pathlib import Path

from uncast import api
from uncast.colour.spaces import ColourSpace
from uncast.core.averaging import consensus
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.errors import naming
from uncast.video import hdr
from uncast.video.frames import Picture, allows_blocks
from uncast.video.reading import DAMAGED, Clip, Progress
from uncast.video.tracking import LOOKS, Tracker

FRAMES_PER_LOOK = 3
"""Few enough that a short shot does not rest on its first frame."""
MOST_LIGHTS = 512
"""Kept for one shot."""


@dataclass(frozen=True)
class Shot:
    start: float
    """In seconds from the start of the clip, as a player counts them."""
    end: float
    frames: range
    light: Illuminant
    """The one that `lock` applies."""
    space: ColourSpace
    """Of the frames' RGB. `Correction.of(space, light, edit)` is the shot's correction."""


class _Take:
    """A shot as far as it has been read."""

    def __init__(self, start: float, first_frame: int, space: ColourSpace) -> None:
        self._start, self._first_frame, self._space = start, first_frame, space
        self._length, self._step = 0, 1
        self._lights: list[Illuminant] = []

    def add(self, light: Illuminant) -> None:
        if self._length % self._step == 0:
            self._lights.append(light.pooled())
        if len(self._lights) == MOST_LIGHTS:  # Thinning keeps memory flat in a long take.
            self._lights, self._step = self._lights[::2], self._step * 2
        self._length += 1

    def shot(self, end: float) -> Shot:
        frames = range(self._first_frame, self._first_frame + self._length)
        return Shot(self._start, end, frames, consensus(self._lights), self._space)


def find_shots(source: Path, edit: Edit, progress: Progress | None = None) -> list[Shot]:
    """Read a whole clip, and give each shot the consensus of its frames' lights."""
    tracker = Tracker(edit, smoothing=LOOKS * FRAMES_PER_LOOK)
    shots: list[Shot] = []
    take: _Take | None = None
    with naming(source, DAMAGED), Clip(source, progress) as clip:
        hdr.check_dolby_vision(clip.picture)
        for number, frame in enumerate(clip.frames()):
            image = api.opened(Picture(frame, clip.orientation, allows_blocks(edit)).image, edit)
            light = tracker.measure(image)
            start, end = clip.seconds(frame.pts), clip.seconds(frame.pts + frame.duration)
            if take is None or tracker.cut:
                if take:
                    shots.append(take.shot(end=start))
                take = _Take(start, number, image.space)
            take.add(light)
    assert take is not None
    return [*shots, take.shot(end)]

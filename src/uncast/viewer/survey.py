"""Look at every photo in the background, and sort them into scenes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from uncast.core.bands import cores
from uncast.errors import UncastError
from uncast.shoot import looks, scenes
from uncast.shoot.pool import open_pool
from uncast.viewer.photos import AUTOMATIC, Photo

LONGEST_WAIT = 2.0
"""In seconds, so that a busy page cannot stop a survey altogether."""


@dataclass(frozen=True)
class Sighting:
    look: looks.Look
    change: float
    """How far `auto` would move the photo, in ΔE2000."""


class Foreground:
    """The requests that are being answered. A survey waits for them, since they share the interpreter's lock."""

    def __init__(self) -> None:
        self._count = 0
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        with self._changed:
            self._count += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._count -= 1
            self._changed.notify_all()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._count, LONGEST_WAIT)


FOREGROUND = Foreground()


def _sight(photo: Photo) -> Sighting:
    FOREGROUND.wait()
    look = photo.look()
    return Sighting(look, looks.move(look, look.light, AUTOMATIC))


class Survey:
    """Its fields fill in as it goes, and may be read from any thread."""

    def __init__(self, photos: Sequence[Photo], earlier: Survey | None = None) -> None:
        self.sightings: dict[Photo, Sighting] = dict(earlier.sightings) if earlier else {}
        self.errors: dict[Photo, UncastError] = {}
        self.scenes: dict[Photo, int] = earlier.scenes if earlier else {}
        self.sortings: int = earlier.sortings + 1 if earlier else 0
        """How often the scenes have changed."""
        self.unseen = len(photos)
        self._photos = photos
        self._stopped = False
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True

    def _run(self) -> None:
        next_sorting = max(50, 2 * len(self.sightings))  # Doubling keeps the total time linear.
        try:
            with open_pool(len(self._photos), jobs=max(1, cores() // 2)) as pool:  # The rest are for the sliders.
                for seen, (photo, result) in enumerate(pool.map(_sight, self._photos), 1):
                    if self._stopped:
                        return
                    if isinstance(result, UncastError):
                        self.errors[photo] = result
                    else:
                        self.sightings[photo] = result
                    if seen in (next_sorting, len(self._photos)):
                        self._sort()
                        next_sorting *= 2
                    self.unseen -= 1
        finally:
            self.unseen = 0

    def _sort(self) -> None:
        seen = [photo for photo in self._photos if photo in self.sightings and photo not in self.errors]
        numbers = scenes.group([self.sightings[photo].look for photo in seen])
        self.scenes = dict(zip(seen, numbers, strict=True))
        self.sortings += 1

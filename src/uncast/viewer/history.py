"""Changes to the saved edits, with undo and redo."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from uncast.core.edit import Edit
from uncast.shoot.edits import SavedEdits
from uncast.viewer.photos import AUTOMATIC, Photo

MOST_STEPS = 200
NUDGE_SECONDS = 1.0
"""Moves of one slider that come closer together than this are undone as one."""


@dataclass(frozen=True)
class Step:
    title: str
    before: Mapping[Path, Edit | None]
    after: Mapping[Path, Edit | None]
    at: float

    def continues(self, last: Step) -> bool:
        is_same_work = self.title == last.title and self.after.keys() == last.after.keys()
        return is_same_work and self.at - last.at < NUDGE_SECONDS


class History:
    """Each step is on disk before it counts. Safe to use from several threads."""

    def __init__(self, path: Path) -> None:
        self.saved = SavedEdits(path)
        self.done: deque[Step] = deque(maxlen=MOST_STEPS)
        self.undone: deque[Step] = deque()
        self._lock = threading.Lock()

    def edit(self, photo: Photo) -> Edit:
        return self.saved.get(photo.path) or AUTOMATIC

    def reload(self) -> None:
        """Take in what has happened to the file, and to the photos' names."""
        with self._lock:
            self.saved = SavedEdits(self.saved.path)

    def refresh(self) -> None:
        with self._lock:
            self.saved.refresh()

    def change(
        self, title: str, photos: Iterable[Photo], new: Callable[[Photo, Edit], Edit], is_nudge: bool = False
    ) -> None:
        """Give each photo `new(photo, its edit)`, as one step."""
        with self._lock:
            self.saved.refresh()
            after: dict[Path, Edit | None] = {}
            for photo in photos:
                edit = new(photo, self.edit(photo))
                if (options := edit.to_dict()) != self.edit(photo).to_dict():
                    after[photo.path] = edit if options else None
            if not after:
                return
            step = Step(title, {path: self.saved.get(path) for path in after}, after, time.monotonic())
            self.saved.save(after)
            if is_nudge and self.done and not self.undone and step.continues(self.done[-1]):
                step = replace(step, before=self.done.pop().before)
            self.done.append(step)
            self.undone.clear()

    def undo(self) -> None:
        with self._lock:
            if self.done:
                self.saved.save(self.done[-1].before)
                self.undone.append(self.done.pop())

    def redo(self) -> None:
        with self._lock:
            if self.undone:
                self.saved.save(self.undone[-1].after)
                self.done.append(self.undone.pop())

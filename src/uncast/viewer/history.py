"""Changes to the saved edits, with undo and redo."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from uncast.core.edit import Edit
from uncast.errors import UncastError
from uncast.shoot.edits import SavedEdits
from uncast.shoot.words import some
from uncast.viewer.photos import AUTOMATIC, Photo, versions_of

MOST_STEPS = 200
NUDGE_SECONDS = 1.0
"""Moves of one slider that come closer together than this are undone as one."""


@dataclass(frozen=True)
class Step:
    title: str
    before: Mapping[Photo, Edit | None]
    after: Mapping[Photo, Edit | None]
    versions: Mapping[Photo, object]
    """Of the files, so that the step is never retraced on another photo that has taken one's name."""
    at: float

    def continues(self, last: Step) -> bool:
        is_same_work = self.title == last.title and self.versions == last.versions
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
            after: dict[Photo, Edit | None] = {}
            for photo in photos:
                edit = new(photo, self.edit(photo))
                if (options := edit.to_dict()) != self.edit(photo).to_dict():
                    after[photo] = edit if options else None
            if not after:
                return
            before = {photo: self.saved.get(photo.path) for photo in after}
            step = Step(title, before, after, versions_of(after), time.monotonic())
            self.saved.save({photo.path: edit for photo, edit in after.items()})
            if is_nudge and self.done and not self.undone and step.continues(self.done[-1]):
                step = replace(step, before=self.done.pop().before)
            self.done.append(step)
            self.undone.clear()

    def undo(self) -> None:
        self._retrace(self.done, self.undone, lambda step: step.before)

    def redo(self) -> None:
        self._retrace(self.undone, self.done, lambda step: step.after)

    def _retrace(
        self, source: deque[Step], target: deque[Step], edits: Callable[[Step], Mapping[Photo, Edit | None]]
    ) -> None:
        with self._lock:
            if not source:
                return
            step = source[-1]
            now = versions_of(step.versions)
            changed = {photo for photo, version in step.versions.items() if now[photo] != version}
            self.saved.save({photo.path: edit for photo, edit in edits(step).items() if photo not in changed})
            target.append(source.pop())
        if changed:
            names = some(sorted(photo.name for photo in changed))
            raise UncastError(f"{names}: the file has changed or gone since, so its edit stays as it is")

"""The photos of one viewing, with their edits and the work that is under way."""

import filecmp
import hashlib
import itertools
import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

import platformdirs

from uncast import io
from uncast.errors import UncastError, naming
from uncast.io.atomic import replacing
from uncast.io.registry import FORMATS, PHOTO_SUFFIXES
from uncast.shoot import edits
from uncast.shoot.sources import EDITS_NAME, find
from uncast.viewer.history import History
from uncast.viewer.jobs import Job
from uncast.viewer.photos import Photo, versions_of
from uncast.viewer.survey import Survey

ADDED = "added"
"""The folder that keeps photos which are added on the page."""
BRIEF_SECONDS = 0.3
"""A job that ends this soon is answered at once, without progress."""


class Album:
    def __init__(self, path: Path, output: Path | None = None, edits_file: Path | None = None) -> None:
        """`path` is a folder or one photo."""
        self.path = path
        self.root = (path if path.is_dir() else path.parent).resolve()
        self.output = output or self.root / "corrected"
        home = _home(self.root)
        self.added = home / ADDED
        self.history = History(edits_file or home / EDITS_NAME)
        self.job: Job | None = None
        self._lock = threading.Lock()
        self.problems: list[str] = []
        """Why parts of the folder could not be listed."""
        self.photos = self._found()
        """By id."""
        self._versions = versions_of(self.photos.values())
        self.survey = Survey(list(self.photos.values()))

    def photo(self, name: object) -> Photo:
        if photo := self.photos.get(str(name)):
            return photo
        raise UncastError("this photo is no longer in the folder; reload the page")

    def shortened(self, message: str) -> str:
        """With files named as the page names them, from the folder."""
        return message.replace(f"{self.root}{os.sep}", "")

    def scan(self) -> None:
        """Take in the files that have come, gone, changed or been renamed."""
        with self._lock:
            self.history.reload()
            self._hold(self._found())

    def add(self, upload: Path, name: str) -> Photo:
        """Keep a copy of a photo, so that it and its edit are there at the next start."""
        with upload.open("rb") as file:
            kind = io.read(file, name=name).metadata.format
        if Path(name).suffix.lower() not in PHOTO_SUFFIXES:
            name += FORMATS[kind].suffixes[0]
        with self._lock, naming(name, "cannot be kept"):
            if self.added.is_symlink():
                raise UncastError(f"{self.added} is a link, and nothing outside the folder is served")
            first = self.added / name
            paths = itertools.chain([first], (first.with_stem(f"{first.stem}_{n}") for n in itertools.count(2)))
            path = next(path for path in paths if not os.path.lexists(path) or _is_copy(path, upload))
            if not path.exists():
                with upload.open("rb") as original, replacing(path) as copy:
                    shutil.copyfileobj(original, copy)
            photo = Photo(str(path), str(Path(ADDED, path.name)), path)
            self._hold(self.photos | {photo.id: photo})
            return photo

    def start(self, title: str, total: int, work: Callable[[Job], str], stays: bool = False) -> None:
        with self._lock:
            if self.job and self.job.is_running:
                raise UncastError(f"{self.job.title} is not finished: wait for it, or cancel it")
            job = self.job = Job(title, total, work, stays)
        job.wait(BRIEF_SECONDS)

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def close(self) -> None:
        self.survey.stop()
        self.cancel()
        if self.job:
            self.job.wait()

    def _found(self) -> dict[str, Photo]:
        self.problems = []
        if self.path.is_dir():
            photos = self._photos_in(self.root)
        else:
            photos = [Photo(str(self.root / self.path.name), self.path.name, self.path.resolve())]
        if self.added.is_dir() and not self.added.is_symlink():
            photos += self._photos_in(self.added, ADDED)
        return {photo.id: photo for photo in photos}

    def _photos_in(self, folder: Path, prefix: str = "") -> list[Photo]:
        """Less earlier results. A link may lead out of the folder, and nothing outside it is served."""
        found = find([folder], PHOTO_SUFFIXES, self.output)
        self.problems += map(str, found.errors)
        photos = (Photo(path, str(Path(prefix, place)), Path(path).resolve()) for path, place in found.files.items())
        return [photo for photo in photos if photo.path.is_relative_to(folder)]

    def _hold(self, photos: dict[str, Photo]) -> None:
        versions = versions_of(photos.values())
        if versions != self._versions:
            self._versions = versions
            self.survey.stop()
            self.photos, self.survey = photos, Survey(list(photos.values()), self.survey)


def _is_copy(path: Path, original: Path) -> bool:
    return not path.is_symlink() and filecmp.cmp(path, original, shallow=False)


def _home(root: Path) -> Path:
    """Where edits and added photos are kept: with the photos or, if those are read-only, among the user's data."""
    if os.access(root, os.W_OK):
        return root
    name = f"{root.name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}"
    home = platformdirs.user_data_path("uncast", appauthor=False).resolve() / "shoots" / name
    if (root / EDITS_NAME).exists() and not (home / EDITS_NAME).exists():
        edits.SavedEdits(home / EDITS_NAME).save(edits.load(root / EDITS_NAME))
    return home

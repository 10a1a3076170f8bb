"""Files and folders on this machine's own file systems."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from uncast.errors import UncastError
from uncast.io import atomic


@dataclass(frozen=True)
class Local:
    address: str

    def __str__(self) -> str:
        return self.address

    def __truediv__(self, name: str) -> Self:
        return type(self)(name if self.address == "." else os.path.join(self.address, name))  # noqa: PTH118

    @property
    def path(self) -> Path:
        return Path(self.address)

    @property
    def name(self) -> str:
        return os.path.basename(self.address)  # noqa: PTH119

    def canonical(self) -> str:
        """The same for every way to spell the place."""
        return os.path.realpath(self.address)

    def _stat(self) -> os.stat_result | None:
        with suppress(OSError):
            return os.stat(self.address)  # noqa: PTH116
        return None

    def identity(self) -> object:
        """Equal for two names of one file. None if there is no file."""
        stat = self._stat()
        return stat and (stat.st_dev, stat.st_ino)

    def version(self) -> tuple[int, object] | None:
        """The size, and a mark that an edit changes and a move does not. None if there is no file."""
        stat = self._stat()
        return stat and (stat.st_size, stat.st_mtime_ns)

    def stamp(self) -> object:
        """Changes with any write, even one that puts the modification time back."""
        stat = self._stat()
        return stat and (stat.st_size, stat.st_mtime_ns, stat.st_ino, stat.st_ctime_ns)

    def is_folder(self) -> bool:
        return self.path.is_dir()

    def entries(self) -> list[tuple[bool, str]]:
        """Whether each thing in this folder is a folder, and its name."""
        with os.scandir(self.address) as listing:
            return [(_is_folder(entry), entry.name) for entry in listing]

    @contextmanager
    def fetched(self) -> Iterator[Path]:
        """The file, to be read."""
        yield self.path

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Where to write the file with `atomic.replacing`."""
        path = self.path
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        with _holding(path.parent, alone=False):
            yield path

    @contextmanager
    def trial(self) -> Iterator[Path]:
        """Where to write a file that is only to be compared with this one."""
        with self.writing() as path, standing_for(self, atomic.partial_path(path)) as trial:
            try:
                yield trial
            finally:
                trial.unlink(missing_ok=True)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that leads back to itself is one bad file, not a bad folder.
        return False


@contextmanager
def standing_for(place: object, path: Path) -> Iterator[Path]:
    """Have errors about a temporary file name the place that the user knows."""
    try:
        yield path
    except UncastError as error:
        raise type(error)(str(error).replace(str(path), str(place))) from None


@contextmanager
def _holding(folder: Path, alone: bool) -> Iterator[None]:
    """Writers hold a folder together. To hold it alone raises `BlockingIOError` while one of them is at work."""
    if sys.platform == "win32":  # There a file that is being written cannot be deleted anyway.
        yield
        return
    import fcntl

    descriptor = None
    try:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
        except BlockingIOError:
            raise
        except OSError:
            pass  # Some network shares have no locks.
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)


def clear_leftovers(folder: Path, names: Collection[str]) -> None:
    """Delete what killed runs left half-written for the files of these names, unless a run is writing there now."""
    with suppress(OSError), _holding(folder, alone=True):
        partials = [found for path in folder.iterdir() if (found := atomic.PARTIAL.fullmatch(path.name))]
        tags = {atomic.tag(Path(name)) for name in names} if partials else set()
        for found in partials:
            if found[1] in tags:
                (folder / found[0]).unlink()

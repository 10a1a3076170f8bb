"""Saved edits: a JSON file with an `Edit` for each photo, which the viewer writes and `uncast correct` applies.

A photo is known by its path from the file's folder. A fingerprint of its bytes finds it again if it is renamed.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from uncast.core import spec
from uncast.core.edit import Edit
from uncast.errors import UncastError, naming
from uncast.estimators.registry import known_name
from uncast.io.atomic import write_bytes
from uncast.io.registry import PHOTO_SUFFIXES
from uncast.shoot.sources import find

FORMAT = 1
_SAMPLE_BYTES = 4096


@dataclass(frozen=True)
class _Entry:
    edit: Edit
    fingerprint: str = ""
    """Empty for an entry that was written by hand."""


def load(path: Path) -> dict[Path, Edit]:
    """Each photo's edit, by the photo's resolved path. Photos that are gone keep theirs."""
    return {photo: entry.edit for photo, entry in _read(path).items()}


class SavedEdits:
    """An edits file that is kept up to date. It need not exist yet, and others may change it meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: dict[Path, _Entry] = {}
        self._version: tuple[int, int, int] | None = None
        self.refresh()

    def get(self, photo: Path) -> Edit | None:
        """The edit of the photo at this resolved path."""
        entry = self._entries.get(photo)
        return entry.edit if entry else None

    def refresh(self) -> None:
        """Read the file again if it has changed."""
        version = self._version_on_disk()
        if version != self._version:
            self._entries = _read(self.path) if version else {}
            self._version = version

    def save(self, edits: Mapping[Path, Edit | None]) -> None:
        """Set these photos' edits, or remove them for None, and keep the rest. If it fails, nothing changes."""
        self.refresh()
        entries = dict(self._entries)
        for photo, edit in edits.items():
            if edit is None:
                entries.pop(photo, None)
            else:
                entries[photo] = _Entry(edit, _fingerprint(photo))
        with naming(self.path, "cannot be written"):
            write_bytes(self.path, _as_json(entries, self.path.resolve().parent))
        self._entries, self._version = entries, self._version_on_disk()

    def _version_on_disk(self) -> tuple[int, int, int] | None:
        with naming(self.path), suppress(FileNotFoundError):
            stat = self.path.stat()
            return stat.st_ino, stat.st_size, stat.st_mtime_ns
        return None


def _read(path: Path) -> dict[Path, _Entry]:
    with naming(path, "not valid JSON"):
        saved = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        if isinstance(saved, dict) and int(saved.get("format", FORMAT)) > FORMAT:
            raise UncastError(f"edits format {saved['format']} needs a newer uncast")
        if not isinstance(saved, dict) or not isinstance(saved.get("photos"), dict):
            raise UncastError('not a file of saved edits: it has no "photos"')
        if others := saved.keys() - {"format", "photos"}:
            raise spec.unknown("key", others.pop(), ("format", "photos"))
        folder = path.resolve().parent
        entries = {}
        for name, options in saved["photos"].items():
            with naming(name, "not an edit"):
                photo = _located(name, folder)
                if photo in entries:
                    raise UncastError("this photo is listed twice")
                entries[photo] = _entry(options, folder)
        return _following_renames(entries, folder)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise UncastError(f'"{name}" is listed twice')
    return dict(pairs)


def _entry(options: object, folder: Path) -> _Entry:
    if not isinstance(options, dict):
        raise UncastError('an edit is a set of options, such as {"warmth": 10}')
    fingerprint = options.pop("fingerprint", "")
    edit = Edit.from_dict(options)
    files: dict[str, Any] = {option: _located(name, folder) for option, name in _files_named(edit).items()}
    return _Entry(replace(edit, **files), str(fingerprint))


def _as_json(entries: Mapping[Path, _Entry], folder: Path) -> bytes:
    """One line for each photo, so that the file can be read, edited and compared."""
    lines = [_line(photo, entry, folder) for photo, entry in sorted(entries.items())]
    text = f'{{\n  "format": {FORMAT},\n  "photos": {{{",".join(lines)}\n  }}\n}}\n'
    return text.encode(errors="backslashreplace")  # A file name that is not Unicode becomes a JSON escape.


@lru_cache(1 << 14)
def _line(photo: Path, entry: _Entry, folder: Path) -> str:
    """Kept, since the file is written at each change, and most of its lines stay the same."""
    options = entry.edit.to_dict()
    options |= {option: _name(Path(name), folder) for option, name in _files_named(entry.edit).items()}
    if entry.fingerprint:
        options["fingerprint"] = entry.fingerprint
    name, text = (json.dumps(part, ensure_ascii=False) for part in (_name(photo, folder), options))
    return f"\n    {name}: {text}"


def _files_named(edit: Edit) -> dict[str, str]:
    """The options of an edit that are paths."""
    values = {option: getattr(edit, option) for option in ("method", "mask", "reference", "light")}
    files = {option: os.fspath(value) for option, value in values.items() if isinstance(value, str | os.PathLike)}
    method = spec.split(files.get("method", ""))[0]
    if known_name(method) or not Path(method).suffix:
        files.pop("method", None)
    return files


def _name(path: Path, folder: Path) -> str:
    with suppress(ValueError):  # On another Windows drive it stays absolute.
        path = Path(os.path.relpath(path, folder))
    return path.as_posix()


def _located(name: str, folder: Path) -> Path:
    """The inverse of `_name`. Backslashes part folders, unless a file is really called so."""
    path = folder / name
    return (path if path.exists() else folder / name.replace("\\", "/")).resolve()


def _fingerprint(photo: Path) -> str:
    """The size, and a digest of the start and the middle. Empty if the file cannot be read."""
    with suppress(OSError), photo.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        start = file.read(_SAMPLE_BYTES)
        file.seek(size // 2)
        return f"{size}-{hashlib.sha256(start + file.read(_SAMPLE_BYTES)).hexdigest()[:16]}"
    return ""


def _following_renames(entries: dict[Path, _Entry], folder: Path) -> dict[Path, _Entry]:
    """Move an entry whose photo now has another name. One whose bytes are found nowhere stays with its path."""
    astray = {photo for photo, entry in entries.items() if entry.fingerprint not in ("", _fingerprint(photo))}
    if not astray:
        return entries
    settled = entries.keys() - astray
    homes = {folder if photo.is_relative_to(folder) else photo.parent for photo in astray}
    candidates: dict[str, list[Path]] = {}
    for name in find(sorted(homes), PHOTO_SUFFIXES, output=folder).files:
        if (candidate := Path(name).resolve()) not in settled:
            candidates.setdefault(_fingerprint(candidate), []).append(candidate)
    staying, moved = dict(entries), {}
    for photo in sorted(astray):
        if matches := candidates.get(entries[photo].fingerprint):
            moved[matches.pop(0)] = staying.pop(photo)
    return staying | moved

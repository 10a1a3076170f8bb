"""Remember which outputs are ours, and what they were made from.

A ledger has a line of JSON for each output: a digest of its name, and a `Record`'s fields. In format 1 the second part
is one string, which starts with a digest of the source's name and the output's size and time.
"""

import hashlib
import json
import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from uncast.errors import UncastError
from uncast.shoot.local import Local
from uncast.shoot.places import Place

FILE_NAME = ".uncast.jsonl"
"""The hidden file that records what is in an output folder."""
UPLOAD_SECONDS = 10
"""How often a remote ledger is saved. It cannot be appended to, so it is sent whole."""

type State = Literal["absent", "current", "stale", "unknown"]
"""`stale` is an untouched output of ours from the same source, made with other settings or an older version."""


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@dataclass(frozen=True)
class Record:
    origin: str
    """A digest of the source's name."""
    making: str
    """A digest of the source's version and the settings."""
    content: str = ""
    """A digest of the output. Its time tells nothing, since that is the source's."""
    stamp: str = ""
    """A digest of the output's `stamp`. While that holds, the content need not be read."""

    def describes(self, output: Place) -> bool:
        """Whether `output` is as it was written."""
        if self.stamp == digest(output.stamp()):
            return True
        with suppress(OSError), output.fetched() as path:
            return content_digest(path) == self.content
        return False

    def stamped(self, output: Place) -> Record:
        return replace(self, stamp=digest(output.stamp()))


def state_of(output: Place, record: Record | str | None, origin: str, making: str) -> State:
    """How `output` stands, by its record, to one that would be made from `origin` now."""
    version = output.version()
    if version is None or version[0] == 0:
        return "absent"
    if isinstance(record, str):
        return "stale" if record.startswith(digest(origin, version)) else "unknown"
    if record is None or record.origin != digest(origin) or not record.describes(output):
        return "unknown"
    return "current" if record.making == making else "stale"


class Ledger:
    """Losing it loses nothing: an output is then checked by making it again. Safe to use from several threads."""

    def __init__(self, file: Place, root: Place) -> None:
        self._file, self._root = file, root.canonical()
        self._is_local = isinstance(file, Local)
        self._records: dict[str, Record | str] = {}
        self._unsaved: dict[str, Record] = {}
        self._saved_at = time.monotonic()
        self._read_to = 0
        self._real_folder = cache(os.path.realpath)
        self._lock = threading.Lock()
        self._read()

    def _read(self) -> None:
        """Take in the lines that are new, which another run may be adding."""
        version = self._file.version()
        if version is None or (self._is_local and version[0] == self._read_to):
            return
        with suppress(OSError), self._file.fetched() as path, path.open("rb") as lines:
            lines.seek(self._read_to)
            for line in lines:
                with suppress(ValueError, TypeError):  # A line that a kill cut short.
                    name, fields = json.loads(line)
                    self._records[name] = fields if isinstance(fields, str) else Record(*fields)
            self._read_to = lines.tell() if self._is_local else 0

    def name_of(self, place: Place) -> str:
        """Relative where it can be, so that a shoot can move with its results."""
        name = self._canonical(place)
        if name.startswith(self._root + "/"):
            return name[len(self._root) + 1 :]
        if self._is_local and isinstance(place, Local):
            with suppress(ValueError):  # On another drive.
                return os.path.relpath(name, self._root)
        return name

    def _canonical(self, place: Place) -> str:
        """`place.canonical()`, without looking up the folders above it again for each of their files."""
        if not isinstance(place, Local) or os.path.islink(place.address):  # noqa: PTH114
            return place.canonical()
        folder, name = os.path.split(place.address)
        return os.path.join(self._real_folder(folder), name)  # noqa: PTH118

    def get(self, name: str) -> Record | str | None:
        with self._lock:
            if self._is_local:
                self._read()
            return self._records.get(digest(name))

    def holds(self, output: Place) -> bool:
        """Whether `output` is an untouched result. Format 1 can tell that only by its name."""
        record = self._records.get(digest(self.name_of(output)))
        return isinstance(record, str) or (record is not None and record.describes(output))

    def put(self, name: str, record: Record) -> None:
        with self._lock:
            self._unsaved[digest(name)] = record
        if self._is_local or time.monotonic() - self._saved_at > UPLOAD_SECONDS:
            self.save()

    def save(self) -> None:
        with self._lock, suppress(OSError, UncastError):
            self._saved_at = time.monotonic()
            if self._unsaved and isinstance(self._file, Local):
                self._append(self._file.path)
            elif self._unsaved:
                self._upload()
            self._records |= self._unsaved
            self._unsaved.clear()

    def _append(self, path: Path) -> None:
        if not self._read_to:
            path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            length = file.write(_lines(self._unsaved))
            if file.tell() == self._read_to + length:  # No other run has written since the last reading.
                self._read_to += length

    def _upload(self) -> None:
        self._read()
        with self._file.writing() as path:
            path.write_bytes(_lines(self._records | self._unsaved))


def _lines(records: Mapping[str, Record | str]) -> bytes:
    """Each starts with a line break, so that it does not run on from one that was cut short."""
    rows = ([name, record if isinstance(record, str) else [*vars(record).values()]] for name, record in records.items())
    return "".join("\n" + json.dumps(row) for row in rows).encode()

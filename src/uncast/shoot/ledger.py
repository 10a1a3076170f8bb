"""Remember which outputs are ours, and what they were made from."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def _version(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_size, stat.st_mtime_ns
    return None


class Ledger:
    """A line of JSON for each output. Losing it loses nothing: an output is then checked by making it again."""

    def __init__(self, path: Path, root: Path) -> None:
        self.path, self.root = path, root.resolve()
        self._records: dict[str, str] = {}
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):  # A line that a kill cut short.
                    name, record = json.loads(line)
                    self._records[name] = str(record)

    def _entry(self, source: Path, output: Path, settings: str) -> tuple[str, str, str]:
        """Digests of the output's name, of the output with its source's name, and of what it was made from."""
        origin = source.resolve()
        with suppress(ValueError):  # Relative where it can be, so that a shoot can move with its results.
            origin = Path(os.path.relpath(origin, self.root))
        name = os.path.relpath(output.resolve(), self.root)
        return _digest(name), _digest(str(origin), _version(output)), _digest(_version(source), settings)

    def state(self, source: Path, output: Path, settings: str) -> Literal["current", "stale", "unknown"]:
        """`stale` is an untouched output of ours from this source, made with other settings or an older version."""
        name, identity, making = self._entry(source, output, settings)
        record = self._records.get(name, "")
        return "current" if record == identity + making else "stale" if record.startswith(identity) else "unknown"

    def record(self, source: Path, output: Path, settings: str) -> None:
        name, identity, making = self._entry(source, output, settings)
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                file.write("\n" + json.dumps([name, identity + making]))

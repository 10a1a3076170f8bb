"""Find the photos and videos among files and folders."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from uncast.errors import UncastError, cause

LEDGER = ".uncast.jsonl"
"""The hidden file that marks an output folder and records what is in it."""
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


@dataclass
class Found:
    files: dict[str, str] = field(default_factory=dict)
    """Each file's path, and its place in a folder that mirrors the sources."""
    ignored: int = 0
    """Visible files of other kinds."""
    outputs: list[str] = field(default_factory=list)
    """Folders that were passed over because they hold earlier results."""
    errors: list[UncastError] = field(default_factory=list)


def find(sources: Sequence[Path], suffixes: Collection[str], output: Path | None = None) -> Found:
    """Files that are named, and those with `suffixes` under folders that are. With `output`, results are left out."""
    found, visited = Found(), set[str]()
    for source in sources:
        if source.is_dir():
            _walk(source, source.resolve().name if len(sources) > 1 else "", suffixes, output, found, visited)
        else:
            found.files.setdefault(str(source), source.name)
    return found


def _walk(
    folder: Path, place: str, suffixes: Collection[str], output: Path | None, found: Found, visited: set[str]
) -> None:
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = sorted((e.is_dir(), e.name) for e in listing if not e.name.startswith((".", *_SYSTEM_FOLDERS)))
    except OSError as error:
        found.errors.append(UncastError(f"{folder}: {cause(error)}"))
        return
    for is_folder, name in entries:
        path = folder / name
        if not is_folder and path.suffix.lower() in suffixes:
            found.files.setdefault(str(path), str(Path(place, name)))
        elif not is_folder:
            found.ignored += 1
        elif output and ((path / LEDGER).exists() or path.resolve() == output.resolve()):
            found.outputs += [] if path.resolve() == output.resolve() else [str(path)]
        else:
            _walk(path, str(Path(place, name)), suffixes, output, found, visited)

"""Find the photos and videos among files, folders and URLs."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from uncast.errors import UncastError, UsageError, naming
from uncast.shoot import ledger, urls
from uncast.shoot.places import Place, locate, suffix, typed

EDITS_NAME = "uncast-edits.json"
"""The file in which the viewer saves a folder's edits."""
_PASSED_OVER = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
"""How the names of hidden files and system folders begin."""


@dataclass
class Found:
    files: dict[str, str] = field(default_factory=dict)
    """Each file's path or URL, and its place in a folder that mirrors the sources."""
    ignored: int = 0
    """Visible files of other kinds."""
    results: Counter[str] = field(default_factory=Counter)
    """How many earlier results were passed over, by the folder that they were written to."""
    saved_edits: list[str] = field(default_factory=list)
    errors: list[UncastError] = field(default_factory=list)

    def report(self, sources: Sequence[str], say: Callable[[str], None], applies_edits: bool) -> None:
        """Say what was passed over, and fail if there was nothing at all."""
        for error in self.errors:
            say(str(error))
        for folder, count in self.results.items():
            say(f"{folder}: passed over earlier results ({count})")
        for saved in () if applies_edits else self.saved_edits:
            say(f"{saved}: the viewer's edits are applied only with --edits")
        if not self.files and not self.errors:
            raise UncastError(f"{', '.join(str(locate(source)) for source in sources)}: no photos or videos there")


def addresses(sources: Sequence[str | Path], absolute: bool = False) -> list[str]:
    """Sources as typed, with wildcards expanded where the shell has not done so, as on Windows."""
    expanded = []
    for source in map(str, sources):
        is_pattern = ("*" in source or "?" in source) and not urls.is_url(source) and not os.path.lexists(source)
        matches = sorted(glob.glob(source.replace("[", "[[]"))) if is_pattern else []  # noqa: PTH207
        expanded += [typed(match, absolute) for match in matches or [source]]
    return expanded


def find(sources: Sequence[str | Path], suffixes: Collection[str], output: str | Path | None = None) -> Found:
    """Files that are named, and those with `suffixes` under folders that are. With `output`, results are left out."""
    search = _Search(suffixes, output is not None)
    destination = {locate(output).canonical()} if output else set()
    for source in map(locate, sources):
        with search.noting_errors(source):
            if source.is_folder():
                search.visited |= destination - {source.canonical()}
                search.walk(source, Path(source.canonical()).name if len(sources) > 1 else "", (), is_named=True)
            else:
                search.found.files.setdefault(source.address, source.name)
    return search.found


class _Search:
    def __init__(self, suffixes: Collection[str], without_results: bool) -> None:
        self.suffixes, self.without_results = suffixes, without_results
        self.found, self.visited = Found(), set[str]()

    @contextmanager
    def noting_errors(self, place: Place) -> Iterator[None]:
        try:
            with naming(place):
                yield
        except UsageError:
            raise
        except UncastError as error:
            self.found.errors.append(error)

    def walk(self, folder: Place, place: str, ledgers: tuple[tuple[str, ledger.Ledger], ...], is_named: bool) -> None:
        """`ledgers` are those of the folders above. The results in a folder that the user named are wanted."""
        if folder.canonical() in self.visited:
            return
        self.visited.add(folder.canonical())
        entries = sorted(folder.entries())
        if self.without_results and not is_named and (False, ledger.FILE_NAME) in entries:
            ledgers = (*ledgers, (str(folder), ledger.Ledger(folder / ledger.FILE_NAME, folder)))
        for is_folder, name in entries:
            if name.startswith(_PASSED_OVER):
                continue
            child, child_place = folder / name, os.path.join(place, name)  # noqa: PTH118
            if is_folder:
                with self.noting_errors(child):
                    self.walk(child, child_place, ledgers, is_named=False)
            elif name == EDITS_NAME:
                self.found.saved_edits.append(str(child))
            elif suffix(name) not in self.suffixes:
                self.found.ignored += 1
            elif written_to := [root for root, records in ledgers if records.holds(child)]:
                self.found.results[written_to[0]] += 1
            else:
                self.found.files.setdefault(child.address, child_place)

"""Correct a set of files into a destination, safely and only once."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from uncast.errors import UncastError
from uncast.io import atomic, cache
from uncast.shoot.ledger import Ledger
from uncast.shoot.names import output_names
from uncast.shoot.pool import Pool
from uncast.shoot.settings import Settings
from uncast.shoot.sources import LEDGER, Found
from uncast.shoot.tasks import Job, correct_file


@dataclass(frozen=True)
class Outcome:
    source: Path
    output: Path
    skipped: bool = False
    """Whether the output was current already."""
    error: UncastError | None = None
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class Destination:
    path: Path
    is_folder: bool = True
    kind: str = ""
    """The format to convert a folder's photos to. By default each keeps its own, and RAW becomes TIFF."""
    overwrite: bool = False
    protected: tuple[Path, ...] = ()
    """Inputs besides the sources, such as a reference photo, which must not be replaced either."""

    def ledger(self) -> Ledger:
        if self.is_folder:
            return Ledger(self.path / LEDGER, self.path)
        return Ledger(cache.folder("outputs") / f"{atomic.tag(self.path)}.jsonl", Path(self.path.resolve().anchor))


def identity(path: str | Path) -> tuple[int, int] | None:
    """Equal for two names of one file."""
    try:
        stat = Path(path).stat()
    except OSError:
        return None
    return stat.st_dev, stat.st_ino


def correct_all(
    found: Found,
    destination: Destination,
    settings: Settings,
    pool: Pool,
    progress: Callable[[str, int, int], None] | None = None,
) -> Iterator[Outcome]:
    """An outcome for each file, as it is finished. `progress` hears of a video's frames."""
    names = output_names(found.files, destination.kind)
    inputs = {*map(identity, names), *map(identity, destination.protected)} - {None}
    ledger, fingerprint = destination.ledger(), settings.fingerprint()
    leftovers = lru_cache(64)(_leftovers)

    def plan(source: Path, name: str) -> Job | Outcome:
        output = destination.path / name if destination.is_folder else destination.path
        if identity(output) in inputs:
            return Outcome(source, output, error=UncastError(f"{source}: the output {output} is an input"))
        state = ledger.state(source, output, fingerprint)
        if state == "current" and not destination.overwrite:
            return Outcome(source, output, skipped=True)
        for leftover in leftovers(output.parent).pop(atomic.tag(output), ()):
            leftover.unlink(missing_ok=True)
        keep_format = destination.is_folder and not destination.kind and output.suffix == source.suffix
        return Job(source, output, destination.overwrite or state == "stale", keep_format, progress)

    settled: list[Outcome] = []

    def jobs() -> Iterator[Job]:
        for source, name in names.items():
            if isinstance(planned := plan(Path(source), name), Job):
                yield planned
            else:
                settled.append(planned)

    for job, result in pool.map(partial(correct_file, settings), jobs()):
        if isinstance(result, UncastError):
            settled.append(Outcome(job.source, job.output, error=result))
        else:
            ledger.record(job.source, job.output, fingerprint)
            settled.append(Outcome(job.source, job.output, left_out=tuple(result)))
        yield from settled
        settled.clear()
    yield from settled


def _leftovers(folder: Path) -> dict[str, list[Path]]:
    """What killed runs left half-written in a folder, by the tag of the file that it was to become."""
    found = defaultdict(list)
    for name in os.listdir(folder) if folder.is_dir() else ():  # noqa: PTH208
        if match := atomic.PARTIAL.fullmatch(name):
            found[match[1]].append(folder / name)
    return found

"""Correct a batch of files into a destination, safely and only once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from uncast.core.edit import Edit
from uncast.errors import UncastError
from uncast.shoot import local
from uncast.shoot.ahead import SMALL_BYTES, corrected_ahead
from uncast.shoot.destination import Destination
from uncast.shoot.fingerprint import Fingerprints
from uncast.shoot.names import output_names
from uncast.shoot.options import Editor, Progress, Running
from uncast.shoot.places import Place, is_clip, locate
from uncast.shoot.pool import SMALL_PER_TASK, Pool, open_pool
from uncast.shoot.tasks import Done, Job, Status, correct_file


@dataclass(frozen=True)
class Outcome:
    source: str
    output: str
    """Both are fit to show: a URL's credentials are left out."""
    status: Status
    error: UncastError | None = None
    left_out: tuple[str, ...] = ()
    move: float | None = None
    """In a dry run, how far the photo would move."""


def pool_for(sources: Collection[str], running: Running) -> AbstractContextManager[Pool]:
    """Workers that suit these files, judged by a sample of their sizes."""
    is_small = len(sources) > SMALL_PER_TASK and not any(map(is_clip, sources))
    with suppress(UncastError):  # A file that cannot be reached is reported when its turn comes.
        versions = (locate(source).version() for source in islice(sources, 0, None, 1 + len(sources) // 8))
        is_small = is_small and all(version[0] < SMALL_BYTES for version in versions if version)
    return open_pool(len(sources), running.jobs, running.cluster, is_small)


def correct_all(
    batch: Mapping[str, Edit],
    places: Mapping[str, str],
    destination: Destination,
    pool: Pool,
    progress: Progress | None = None,
    ordered: bool = False,
) -> Iterator[Outcome]:
    """An outcome for each file of `batch`, as it is finished, until `pool` is cancelled.

    `places` is `Found.files` of the whole shoot, which decides the outputs' names. `progress` hears of a clip's frames.
    """
    names = output_names(places, destination.kind)
    inputs = {locate(address).identity() for address in (*places, *destination.protected)} - {None}
    outputs: dict[str, Place] = {}
    for source in batch:
        output = destination.place_for(names[source])
        if output.identity() in inputs:
            error = UncastError(f"{locate(source)}: the output {output} is an input")
            yield Outcome(str(locate(source)), str(output), "failed", error)
        else:
            outputs[source] = output
    if not destination.dry_run:
        _clear_leftovers(outputs.values())
    ledger, fingerprints = destination.ledger(), Fingerprints(destination.quality, destination.lock)
    for_workers = replace(destination, path="", protected=())  # Dask may log a task, and a URL may hold a secret.
    told = pool.stoppable(progress)

    def job_for(address: str) -> Job:
        source, output, edit = locate(address), outputs[address], batch[address]
        name, origin = ledger.name_of(output), ledger.name_of(source)
        return Job(source, output, edit, for_workers, fingerprints.of(edit), name, origin, ledger.get(name), told)

    def record(job: Job, done: Done) -> None:
        if done.record and not destination.dry_run:
            ledger.put(job.name, done.record)

    try:
        for job, done in pool.map(correct_file, map(job_for, outputs), ordered, record, corrected_ahead):
            if isinstance(done, UncastError):
                yield Outcome(str(job.source), str(job.output), "failed", done)
            else:
                yield Outcome(str(job.source), str(job.output), done.status, None, done.left_out, done.move)
    finally:
        ledger.save()


def _clear_leftovers(outputs: Collection[Place]) -> None:
    names = defaultdict(list)
    for output in outputs:
        if isinstance(output, local.Local):
            names[output.address.removesuffix(output.name)].append(output.name)
    for folder, in_folder in names.items():
        local.clear_leftovers(Path(folder), in_folder)


def write_sidecars(batch: Mapping[str, Edit], editor: Editor, pool: Pool) -> Iterator[Outcome]:
    """Put each photo's balance where `editor` reads it. An outcome's `output` is the sidecar."""
    from uncast.shoot.survey import Survey, survey_photo

    tasks = (Survey(locate(source), edit, editor=editor) for source, edit in batch.items())
    for task, seen in pool.map(survey_photo, tasks):
        if isinstance(seen, UncastError):
            yield Outcome(str(task), "", "failed", seen)
        else:
            yield Outcome(str(task), seen.sidecar, "changed")

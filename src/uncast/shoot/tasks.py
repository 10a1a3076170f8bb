"""What a worker does to correct one file."""

import filecmp
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal

from uncast import api, io
from uncast.core.edit import Edit
from uncast.core.image import Image
from uncast.errors import UncastError, naming, needs_extra
from uncast.io import atomic
from uncast.io.registry import format_for
from uncast.shoot import ledger
from uncast.shoot.destination import Destination
from uncast.shoot.opening import open_photo
from uncast.shoot.options import Progress
from uncast.shoot.places import Place, is_clip, suffix

type Status = Literal["changed", "unchanged", "skipped", "failed"]
"""`unchanged` is written with its colours as they were. `skipped` was current already."""


class OutputExists(UncastError):
    """A file that is not ours is in the way."""


@dataclass(frozen=True)
class Ahead:
    """A photo that was corrected before its turn."""

    version: object
    """Of the source, before it was read."""
    image: Image
    fixed: Image


@dataclass(frozen=True)
class Job:
    source: Place
    output: Place
    edit: Edit
    destination: Destination
    settings: str = ""
    """The fingerprint of the edit and the destination."""
    name: str = ""
    origin: str = ""
    """What the ledger calls the output and the source."""
    record: ledger.Record | str | None = None
    progress: Progress | None = None
    """Told how far a clip has come. It may raise to stop it."""
    ahead: Ahead | None = None

    def __str__(self) -> str:
        return str(self.source)


@dataclass(frozen=True)
class Done:
    status: Status
    left_out: tuple[str, ...] = ()
    record: ledger.Record | None = None
    """What the ledger does not yet know."""
    move: float | None = None


def correct_file(job: Job) -> Done:
    with naming(job.source):
        making = ledger.digest(job.ahead.version if job.ahead else job.source.version(), job.settings)
        state = ledger.state_of(job.output, job.record, job.origin, making)
        if state == "current" and not job.destination.overwrite:
            assert isinstance(job.record, ledger.Record)
            record = job.record.stamped(job.output)  # The stamp is new if the folder has been copied.
            return Done("skipped", record=None if record == job.record else record)
        is_foreign = state == "unknown" and not job.destination.overwrite
        in_the_way = f"{job.output} exists and is not an earlier result for it; use --overwrite"
        if job.destination.dry_run:
            if is_foreign:
                raise OutputExists(in_the_way)
            return _foresee(job)
        # A result whose record was lost is told from someone else's file by making it again.
        with job.source.fetched() as source, job.output.trial() if is_foreign else job.output.writing() as path:
            done = write(job, source, path)
            record = ledger.Record(ledger.digest(job.origin), making, ledger.content_digest(path))
            if is_foreign and not record.describes(job.output):
                raise OutputExists(in_the_way)
        return Done(done.status, done.left_out, record.stamped(job.output))


def write(job: Job, source: Path, path: Path) -> Done:
    """Correct the local copy of the job's source into `path`, which stands for its output."""
    try:
        return _write_clip(job, source, path) if is_clip(job.source.address) else _write_photo(job, source, path)
    except MemoryError:
        raise UncastError("not enough memory; try fewer --jobs") from None


def _write_photo(job: Job, source: Path, path: Path) -> Done:
    if job.ahead:
        image, fixed = job.ahead.image, job.ahead.fixed
    else:
        image = open_photo(source, job.edit, to_correct=True)
        fixed = api.correct_image(image, job.edit)
    destination, is_same = job.destination, image.has_same_pixels(fixed)
    # In a folder, a file whose name does not match its real format keeps both.
    keeps_name = suffix(job.output.address) == suffix(job.source.address)
    keeps_format = destination.is_folder and not destination.kind and keeps_name
    kind = (keeps_format and fixed.metadata.format) or format_for(PurePath(job.output.name))
    if is_same and kind == image.metadata.format and destination.quality is None:
        with source.open("rb") as original, atomic.replacing(path, source) as file:
            shutil.copyfileobj(original, file)
        return Done("unchanged")
    del image  # Encoding needs memory of its own.
    left_out = io.save(fixed, path, kind, destination.quality, like=source)
    return Done("unchanged" if is_same else "changed", tuple(left_out))


def _write_clip(job: Job, source: Path, path: Path) -> Done:
    with needs_extra("video"):
        from uncast.video.files import correct_video
    destination, container = job.destination, suffix(job.output.address)
    left_out = correct_video(
        source, path, container, job.edit, lock=destination.lock, quality=destination.quality, progress=job.progress
    )
    return Done("unchanged" if filecmp.cmp(source, path, shallow=False) else "changed", tuple(left_out))


def _foresee(job: Job) -> Done:
    """All the work on a photo but encoding it. A clip is not decoded, and is taken to change."""
    from uncast.shoot import looks

    if is_clip(job.source.address) and job.source.version():
        return Done("changed")
    with job.source.fetched() as source:
        image = open_photo(source, job.edit)
    light = api.find_light(image, job.edit)
    is_same = image.has_same_pixels(api.correct_image(image, job.edit, light))
    move = looks.move(looks.look(image, light, compared=False), light, job.edit)
    return Done("unchanged" if is_same else "changed", move=move)

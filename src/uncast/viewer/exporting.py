"""Write photos at full size, or their sidecars, exactly as the command does."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import cast

from uncast.core import spec
from uncast.io.metadata.sidecar import EDITORS
from uncast.shoot import runner
from uncast.shoot.destination import Destination
from uncast.shoot.options import Editor
from uncast.shoot.tasks import OutputExists
from uncast.shoot.words import count
from uncast.viewer.album import Album
from uncast.viewer.jobs import Job
from uncast.viewer.photos import Photo

CHOICES = ("ask", "replace", "keep both")
"""What to do where someone else's file is in the way."""


def export(album: Album, photos: Sequence[Photo], editor: str = "", existing: str = "ask") -> None:
    """As a job. With an `editor`, its sidecars are written beside the photos instead."""
    if editor and editor not in EDITORS:
        raise spec.unknown("editor", editor, EDITORS)
    if existing not in CHOICES:
        raise spec.unknown("choice", existing, CHOICES)
    album.history.refresh()
    batch = {photo.source: album.history.edit(photo) for photo in photos}
    ids = {photo.source: photo.id for photo in photos}
    places = {photo.source: photo.name for photo in album.photos.values()}
    if existing == "keep both":
        places |= {photo.source: _beside(photo.name) for photo in photos}

    def work(job: Job) -> str:
        written = []
        with job.pool() as pool:
            if editor:
                outcomes = runner.write_sidecars(batch, cast(Editor, editor), pool)
            else:
                destination = Destination(album.output, overwrite=existing == "replace")
                outcomes = runner.correct_all(batch, places, destination, pool)
            for outcome in outcomes:
                job.done += 1
                if isinstance(outcome.error, OutputExists):
                    job.conflicts.append({"photo": ids[outcome.source], "output": outcome.output})
                elif outcome.error:
                    job.problems.append(str(outcome.error))
                else:
                    written.append(outcome.output)
                job.problems += [f"{outcome.output}: left out {thing}" for thing in outcome.left_out]
        if len(written) == job.total == 1:
            return f"Exported {written[0]}"
        what = count(job.total, "sidecar") if editor else f"{count(job.total, 'photo')} to {album.output}"
        return f"{'Cancelled. ' if job.is_cancelled else ''}Exported {len(written)} of {what}"

    album.start("Exporting", len(photos), work, stays=True)


def _beside(name: str) -> str:
    path = PurePath(name)
    return str(path.with_stem(f"{path.stem}-uncast"))

"""Correct a task's small photos together, each step for all of them before the next.

Code that runs many times in a row is quicker, since it stays in the processor's cache.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from uncast import api
from uncast.core.image import Image
from uncast.shoot.local import Local
from uncast.shoot.places import is_clip
from uncast.shoot.tasks import Ahead, Job

SMALL_BYTES = 300_000
MOST_VALUES = 12_000_000
"""No more files are opened once a task holds so many. A small file can be a large picture."""


def corrected_ahead(jobs: Sequence[Job]) -> list[Job]:
    """The jobs, with their photos where that went well. Any failure shows again in its own file's turn."""
    results = list(jobs)
    if len(jobs) == 1:
        return results
    versions = {index: job.source.version() for index, job in enumerate(jobs) if _is_new_photo(job)}
    alike: dict[object, dict[int, Image]] = defaultdict(dict)
    values = 0
    for index, version in versions.items():
        if version and version[0] < SMALL_BYTES and values < MOST_VALUES:
            with suppress(Exception):
                image = api.opened(jobs[index].source.address, jobs[index].edit)
                alike[id(jobs[index].edit), image.encoding][index] = image
                values += sum(frame.pixels.size for frame in (image, *image.frames))
    for images in alike.values():
        edit = jobs[min(images)].edit
        with suppress(Exception):
            lights = api.find_lights(list(images.values()), edit)
            for (index, image), light in zip(images.items(), lights, strict=True):
                ahead = Ahead(versions[index], image, api.correct_image(image, edit, light))
                results[index] = replace(jobs[index], ahead=ahead)
    return results


def _is_new_photo(job: Job) -> bool:
    """Whether it is a local photo that will have to be corrected, having no earlier result."""
    is_local_photo = isinstance(job.source, Local) and not is_clip(job.source.address)
    return is_local_photo and job.record is None and not job.destination.dry_run

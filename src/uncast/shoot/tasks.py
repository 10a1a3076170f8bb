"""What a worker does with one file."""

import filecmp
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uncast import api, io
from uncast.api.sources import as_image
from uncast.core.bands import cores
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image, upright
from uncast.errors import UncastError, naming, needs_extra
from uncast.estimators.registry import Auto
from uncast.io import atomic, lights
from uncast.io.metadata import sidecar
from uncast.io.registry import RAW_SUFFIXES, VIDEO_SUFFIXES, format_for
from uncast.shoot.settings import Settings


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    may_replace: bool = False
    """Whether a file that is already at `output` may be lost."""
    keep_format: bool = False
    """Whether to write the source's real format, whatever the name says."""
    progress: Callable[[str, int, int], None] | None = None
    """Told how far a video has come."""

    def __str__(self) -> str:
        return str(self.source)


def correct_file(settings: Settings, job: Job) -> list[str]:
    """Write one output, and name what its format could not hold."""
    with naming(job.source):
        try:
            if job.may_replace or not job.output.exists() or not job.output.stat().st_size:
                return _write(settings, job, job.output)
            trial = atomic.partial_path(job.output)
            try:
                left_out = _write(settings, job, trial)
                if not filecmp.cmp(trial, job.output, shallow=False):
                    raise UncastError(f"{job.output} exists and is not an earlier result for it; use --overwrite")
                return left_out
            finally:
                trial.unlink(missing_ok=True)
        except MemoryError:
            raise UncastError("not enough memory; try fewer --jobs") from None


def _write(settings: Settings, job: Job, path: Path) -> list[str]:
    if job.source.suffix.lower() in VIDEO_SUFFIXES:
        left_out = _write_video(settings, job, path)
    else:
        left_out = _write_photo(settings, job, path)
    with suppress(OSError):  # A private photo gives a private result, where the file system has permissions.
        path.chmod(path.stat().st_mode & (job.source.stat().st_mode | 0o700))
    return left_out


def _write_photo(settings: Settings, job: Job, path: Path) -> list[str]:
    with _loading_model(settings, job.source):
        image = as_image(job.source, settings.encoding, settings.black, settings.white)
    fixed = api.correct(image, settings.method, **settings.estimating, **settings.controls)
    kind = (job.keep_format and fixed.metadata.format) or format_for(job.output)
    if kind == image.metadata.format and settings.quality is None and _same(image, fixed):
        with job.source.open("rb") as original, atomic.replacing(path) as file:
            shutil.copyfileobj(original, file)
        return []
    del image  # Encoding needs memory of its own.
    return io.save(fixed, path, kind, settings.quality)


@contextmanager
def _loading_model(settings: Settings, source: Path) -> Iterator[None]:
    """Have a spare core load `auto` while a RAW file is decoded. A failure shows again when the model is used."""
    with ThreadPoolExecutor(1) as thread:
        if settings.method == "auto" and source.suffix.lower() in RAW_SUFFIXES and cores() > 1:
            thread.submit(Auto(bool(settings.local)).model_for, "raw")
        yield


def _same(before: Image, after: Image) -> bool:
    pairs = list(zip((before, *before.frames), (after, *after.frames), strict=True))
    return all(np.array_equal(a.pixels[::step], b.pixels[::step]) for step in (97, 1) for a, b in pairs)


def _write_video(settings: Settings, job: Job, path: Path) -> list[str]:
    from uncast.core.edit import Edit

    with needs_extra("video"):
        from uncast.video.files import correct_video
    edit = Edit.of(settings.method, **settings.estimating, **settings.controls)
    options = {"lock": settings.lock, "quality": settings.quality, "progress": job.progress}
    return correct_video(job.source, path, job.output.suffix, edit, **options)


@dataclass(frozen=True)
class Survey:
    source: Path
    picture: Path | None = None
    """Where to save the map of the light."""
    write_sidecar: bool = False

    def __str__(self) -> str:
        return str(self.source)


def estimate_file(settings: Settings, task: Survey) -> Illuminant:
    with naming(task.source):
        quick = settings.mask is None and settings.region is None
        image = as_image(task.source, settings.encoding, settings.black, settings.white, quick)
        light = api.estimate(image, settings.method, **settings.estimating)
        if task.picture:
            height, width = image.pixels.shape[:2]
            scale = min(1, 1024 / max(height, width))
            shown = lights.picture(light, max(1, round(height * scale)), max(1, round(width * scale)))
            io.save(replace(shown, pixels=upright(shown.pixels, image.metadata.orientation)), task.picture)
        if task.write_sidecar and image.metadata.format == "raw":
            sidecar.write(task.source, light)
        return light

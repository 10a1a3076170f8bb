"""`uncast correct`"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from uncast.cli.options import Finding, Running
from uncast.cli.terminal import count, progress, say
from uncast.errors import UncastError, UsageError

if TYPE_CHECKING:
    from uncast.shoot.runner import Destination
    from uncast.shoot.settings import Settings


@Parameter(name="*", group="Giving the light")
@dataclass(frozen=True)
class Giving:
    reference: Path | None = None
    """Use the light of this photo for all. --region and --mask then refer to it."""
    light: Path | None = None
    """Use a light saved by `uncast estimate --save`."""
    kelvin: float | None = None
    """Use a light of this temperature."""
    tint: Annotated[float | None, Parameter(allow_leading_hyphen=True)] = None
    """With --kelvin: positive for a greenish light, negative for a magenta one."""

    def applied(self, settings: Settings, shared: bool) -> Settings:
        from uncast import api
        from uncast.core.illuminant import Illuminant
        from uncast.io.lights import load_light

        given = [self.reference, self.light, self.kelvin, shared or None]
        if sum(option is not None for option in given) > 1:
            raise UsageError("choose one of --reference, --light, --kelvin and --shared")
        if self.tint is not None and self.kelvin is None:
            raise UsageError("--tint goes with --kelvin")
        if self.reference:
            return settings.with_light(api.estimate(self.reference, settings.method, **settings.estimating))
        if self.light is None and self.kelvin is None:
            return settings
        if settings.method != "auto":
            raise UsageError("a given light is applied as it is, so it takes no method")
        light = load_light(self.light) if self.light else Illuminant.from_kelvin(self.kelvin or 0, self.tint)
        return replace(settings, method=light).checked()


def correct(
    sources: Annotated[list[Path], Parameter(name="SRC")],
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    strength: float = 1.0,
    warmth: float = 0.0,
    format: Literal["jpeg", "jpg", "png", "tiff", "tif", "webp", "avif", "heic"] | None = None,
    quality: int | None = None,
    lock: bool = False,
    overwrite: bool = False,
    finding: Finding | None = None,
    giving: Giving | None = None,
    running: Running | None = None,
) -> int:
    """Remove the colour cast from photos, folders and video.

    Args:
        sources: Files and folders.
        output: A file for one source, or a folder that mirrors the sources' names and tree.
        strength: How much of the cast to remove, from 0 to 2.
        warmth: Mireds by which to make the result warmer, or cooler if negative.
        format: What to convert a folder's photos to. By default each keeps its format, and RAW becomes 16-bit TIFF.
        quality: From 1 to 100, for lossy formats. By default a JPEG keeps its own.
        lock: For video, hold one light for each shot.
        overwrite: Replace files at the output that are not uncast's earlier results. Inputs are never replaced.
    """
    from uncast import api
    from uncast.cli.estimate import survey
    from uncast.io.registry import PHOTO_SUFFIXES, VIDEO_SUFFIXES
    from uncast.shoot import runner
    from uncast.shoot.pool import open_pool
    from uncast.shoot.sources import find

    finding, giving, running = finding or Finding(), giving or Giving(), running or Running()
    settings = finding.settings(strength=strength, warmth=warmth, quality=quality, lock=lock)
    destination = _destination(sources, output, format, overwrite)
    protected = tuple(filter(None, (giving.reference, finding.mask)))
    destination = replace(destination, path=running.reachable(destination.path), protected=protected)
    settings = giving.applied(settings, finding.shared)
    found = find(list(map(running.reachable, sources)), {*PHOTO_SUFFIXES, *VIDEO_SUFFIXES}, destination.path)
    for message in (
        *map(str, found.errors),
        *(f"{path}: passed over, as it holds earlier results" for path in found.outputs),
    ):
        say(message)
    if not found.files:
        raise UncastError(f"{', '.join(map(str, sources))}: no photos or videos there")
    tally = Counter(failed=len(found.errors))
    with open_pool(len(found.files), running.jobs, running.cluster) as pool:
        if finding.shared:
            photos = [path for path in found.files if Path(path).suffix.lower() not in VIDEO_SUFFIXES]
            lights = [light for _, light in survey(photos, settings, pool) if not isinstance(light, UncastError)]
            settings = settings.with_light(api.shared(lights))
        is_video = any(Path(path).suffix.lower() in VIDEO_SUFFIXES for path in found.files)
        with progress(len(found.files) > 1 or is_video) as report:
            report("correcting", 0, len(found.files))
            frames = report if len(found.files) == 1 and not running.cluster else None
            for done, outcome in enumerate(runner.correct_all(found, destination, settings, pool, frames), 1):
                tally["failed" if outcome.error else "skipped" if outcome.skipped else "corrected"] += 1
                if outcome.error or outcome.left_out:
                    say(str(outcome.error or f"{outcome.output}: left out {', '.join(outcome.left_out)}"))
                report("correcting", done, len(found.files))
    if destination.is_folder or tally["skipped"]:
        summary = (
            f"{tally['corrected']} corrected, {tally['skipped']} skipped as already done, {tally['failed']} failed"
        )
        say(summary + (f"; {count(found.ignored, 'other file')} ignored" if found.ignored else ""))
    return int(tally["failed"] > 0)


def _destination(sources: list[Path], output: str, format: str | None, overwrite: bool) -> Destination:
    from uncast.io.registry import PHOTO_SUFFIXES, VIDEO_SUFFIXES, format_for
    from uncast.shoot.runner import Destination

    path, kind = Path(output), format_for(Path(f"x.{format}")) if format else ""
    one_file = len(sources) == 1 and not sources[0].is_dir()
    is_media = path.suffix.lower() in {*PHOTO_SUFFIXES, *VIDEO_SUFFIXES}
    if path.is_dir() or output.endswith(("/", "\\")) or not (path.exists() or is_media or (one_file and path.suffix)):
        if any(source.is_dir() and source.resolve() == path.resolve() for source in sources):
            raise UsageError(f"{output}: is a source; originals are never overwritten, so choose another folder")
        return Destination(path, True, kind, overwrite)
    if not one_file:
        raise UsageError(f"{output}: names a file, but several sources need a folder")
    if sources[0].suffix.lower() in VIDEO_SUFFIXES:
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            raise UsageError(f"{output}: a video's name must end in one of {', '.join(VIDEO_SUFFIXES)}")
    elif kind not in ("", format_for(path)):
        raise UsageError(f"{output}: is not a name for --format {format}")
    return Destination(path, False, "", overwrite)

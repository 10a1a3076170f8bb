"""`uncast estimate`"""

import json as jsonlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from uncast.cli.options import Finding, Running
from uncast.cli.terminal import aligned, progress, say
from uncast.errors import UncastError, UsageError

if TYPE_CHECKING:
    from uncast.core.illuminant import Illuminant
    from uncast.shoot.pool import Pool
    from uncast.shoot.settings import Settings

COLUMNS = {"r": 4, "g": 4, "b": 4, "gain_r": 3, "gain_g": 3, "gain_b": 3, "kelvin": 0, "tint": 1, "confidence": 2}
"""With the decimals that the table shows."""


def estimate(
    sources: Annotated[list[Path], Parameter(name="SRC")],
    /,
    *,
    json: bool = False,
    csv: bool = False,
    save: Path | None = None,
    map: Path | None = None,
    xmp: bool = False,
    finding: Finding | None = None,
    running: Running | None = None,
) -> int:
    """Print the colour of the light in photos.

    Args:
        sources: Files and folders.
        json: Print a JSON list.
        csv: Print CSV.
        save: A .json file in which to save the light of one photo, or with --shared of several.
        map: Where to save the light as a picture: a new file for one photo, or a folder.
        xmp: Put the temperature and tint in each RAW file's XMP sidecar.
    """
    from uncast import api
    from uncast.io import lights
    from uncast.io.metadata import sidecar
    from uncast.io.registry import PHOTO_SUFFIXES, RAW_SUFFIXES
    from uncast.shoot.pool import open_pool
    from uncast.shoot.sources import find

    finding, running = finding or Finding(), running or Running()
    settings = finding.settings()
    found = find([running.reachable(source) for source in sources], PHOTO_SUFFIXES)
    if json and csv:
        raise UsageError("choose one of --json and --csv")
    if save and (save.suffix.lower() != ".json" or (len(found.files) > 1 and not finding.shared)):
        raise UsageError("--save takes a name ending in .json, and one photo or --shared")
    raws = [Path(path) for path in found.files if xmp and Path(path).suffix.lower() in RAW_SUFFIXES]
    if xmp and not raws:
        raise UsageError("--xmp is for RAW files, and none is among the sources")
    pictures = _picture_names(found.files, running.reachable(map)) if map else {}
    errors = found.errors or ([] if found.files else [UncastError(f"{sources[0]}: no photos there")])
    failed, kept = len(errors), []
    for error in errors:
        say(str(error))
    printer = _Printer(
        "json" if json else "csv" if csv else "table", max((len(name) for name in found.files), default=4)
    )
    with open_pool(len(found.files), running.jobs, running.cluster) as pool:
        for path, light in survey(list(found.files), settings, pool, pictures, xmp and not finding.shared):
            if isinstance(light, UncastError):
                failed += 1
                say(str(light))
                continue
            kept += [light] if finding.shared or save else []
            if not finding.shared:
                printer.row(path, light)
    if kept and finding.shared:
        kept = [api.shared(kept)]
        printer.row("shared", kept[0])
        for raw in raws:
            sidecar.write(raw, kept[0])
    printer.close()
    if save and kept:
        if save.exists():
            lights.load_light(save)  # Only a saved light is replaced.
        lights.save_light(kept[0], save)
    return int(failed > 0)


def survey(
    paths: Sequence[str],
    settings: Settings,
    pool: Pool,
    pictures: Mapping[str, Path] | None = None,
    xmp: bool = False,
) -> Iterator[tuple[str, Illuminant | UncastError]]:
    """Each photo's light, in order, with a progress bar."""
    from uncast.shoot.tasks import Survey, estimate_file

    tasks = (Survey(Path(path), (pictures or {}).get(path), xmp) for path in paths)
    with progress(len(paths) > 1) as report:
        for done, (task, light) in enumerate(pool.map(partial(estimate_file, settings), tasks, ordered=True), 1):
            report("estimating", done, len(paths))
            yield str(task), light


def _picture_names(files: Mapping[str, str], target: Path) -> dict[str, Path]:
    from uncast.io.registry import format_for
    from uncast.shoot.names import output_names

    if target.suffix and not target.is_dir():
        format_for(target)
        if len(files) > 1:
            raise UsageError(f"{target}: names a file, but several sources need a folder")
        names = dict.fromkeys(files, target)
    else:
        names = {
            source: target / name
            for source, name in output_names({s: f"{p}.light.png" for s, p in files.items()}).items()
        }
    if taken := next((path for path in names.values() if path.exists() and not _is_light_picture(path)), None):
        raise UsageError(f"{taken}: exists, and is not a picture of a light")
    return names


def _is_light_picture(path: Path) -> bool:
    from uncast import io
    from uncast.io.lights import MARK

    return io.read(path).metadata.xmp == MARK


class _Printer:
    """Prints rows as they come, so that a long run shows results at once and holds none."""

    def __init__(self, style: str, width: int) -> None:
        self.style, self.rows = style, 0
        self.widths = [max(width, 6), *(max(len(name), 6) for name in COLUMNS)]

    def row(self, name: str, light: Illuminant) -> None:
        from uncast.io import spreadsheet

        summary: dict[str, Any] = light.summary()
        values = [*summary["rgb"], *summary["gains"], summary["kelvin"], summary["tint"], summary["confidence"]]
        if self.style == "json":
            grid = (
                {}
                if light.is_global
                else {
                    "map": light.upsampled(*(min(n, 16) for n in light.map.shape[:2])).astype(float).round(5).tolist()
                }
            )
            print(",\n" if self.rows else "[\n", jsonlib.dumps({"file": name, **summary, **grid}), end="")
        elif self.style == "csv":
            print(spreadsheet.line(["file", *COLUMNS]) * (not self.rows) + spreadsheet.line([name, *values]), end="")
        else:
            if not self.rows:
                print(aligned(["file", *COLUMNS], self.widths))
            cells = (
                "-" if v is None else f"{v:.{digits}f}" for v, digits in zip(values, COLUMNS.values(), strict=True)
            )
            print(aligned([name, *cells], self.widths))
        self.rows += 1

    def close(self) -> None:
        if self.style == "json":
            print("\n]" if self.rows else "[]")

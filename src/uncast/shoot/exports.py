"""The files that `uncast estimate` writes: a saved light, pictures of maps, cubes and sidecars."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath

from uncast import io
from uncast.core.edit import Edit
from uncast.correction.correction import Correction
from uncast.errors import UsageError, naming
from uncast.io import cube, lights
from uncast.io.registry import format_for
from uncast.shoot.names import output_names
from uncast.shoot.options import Saving
from uncast.shoot.places import Place, check_replaceable, is_clip, is_raw, locate, suffix, typed
from uncast.shoot.survey import Seen, Survey

SHARED = "shared"
"""What the one light of `--shared` is called."""


class Exports:
    """Making one refuses what cannot be written, before any work is done. `files` is `Found.files`."""

    def __init__(
        self, saving: Saving, files: Mapping[str, str], is_shared: bool, dry_run: bool, absolute: bool
    ) -> None:
        self._saving, self._files, self._dry_run = saving, files, dry_run
        self._is_light_saved = False
        _check(saving, files, is_shared)
        self._pictures = _targets(typed(saving.map, absolute), files, ".light.png") if saving.map else {}
        for picture in self._pictures.values():
            format_for(PurePath(str(picture)))
            check_replaceable(picture, lambda path: io.read(path).metadata.xmp == lights.MARK, "a picture of a light")
        is_one_cube = is_shared and len(set(map(is_raw, files))) == 1
        self._cubes = _targets(saving.cube, {SHARED: SHARED} if is_one_cube else files, ".cube") if saving.cube else {}
        for target in self._cubes.values():
            if suffix(target.address) != ".cube":
                raise UsageError(f"{target}: --cube takes a name ending in .cube, or a folder")

    def report(self, say: Callable[[str], None]) -> None:
        if self._saving.editor == "lightroom" and not all(map(is_raw, self._files)):
            say("Lightroom reads sidecars only for RAW files, so the other photos get none")

    def survey(self, source: str, edit: Edit) -> Survey:
        """The task that estimates a file, and writes its map and sidecar."""
        if self._dry_run:
            return Survey(locate(source), edit)
        editor = None if self._saving.editor == "lightroom" and not is_raw(source) else self._saving.editor
        return Survey(locate(source), edit, self._pictures.get(source), editor, pools_map=self._saving.xmp)

    def save(self, source: str, seen: Sequence[Seen], edit: Edit) -> list[str | None]:
        """Write the light and the cubes of a photo or of a clip's shots, and name the cubes."""
        is_best_light = not self._is_light_saved or seen[0].space.is_sensor  # Only a RAW's is the scene's own.
        if self._saving.save and is_best_light and not self._dry_run:
            with locate(self._saving.save).writing() as path:
                lights.save_light(seen[0].light, path)
            self._is_light_saved = True
        if source not in self._cubes:
            return [None] * len(seen)
        targets = _numbered(self._cubes[source], len(seen))
        for target in targets:
            check_replaceable(target, cube.is_ours, "a cube that uncast wrote")
        if not self._dry_run:
            for target, each in zip(targets, seen, strict=True):
                with naming(locate(source)), target.writing() as path:
                    cube.write_cube(Correction.of(each.space, each.light, edit), path)
        return list(map(str, targets))


def _check(saving: Saving, files: Mapping[str, str], is_shared: bool) -> None:
    if saving.xmp and saving.sidecar not in (None, "lightroom"):
        raise UsageError("choose one of --xmp and --sidecar")
    if (saving.save or saving.map or saving.editor or is_shared) and any(map(is_clip, files)):
        raise UsageError("--save, --map, --sidecar and --shared are for photos; --cube saves a clip's corrections")
    if saving.editor == "lightroom" and not any(map(is_raw, files)):
        raise UsageError("Lightroom reads sidecars only for RAW files, and none is among the sources")
    if saving.save:
        if suffix(saving.save) != ".json" or (len(files) > 1 and not is_shared):
            raise UsageError("--save takes a name ending in .json, and one photo or --shared")
        check_replaceable(locate(saving.save), lambda path: bool(lights.load_light(path)), "a saved light")


def _targets(address: str, files: Mapping[str, str], ending: str) -> dict[str, Place]:
    """`address` itself for one file, or else a name with `ending` in that folder for each."""
    target = locate(address)
    if suffix(address) and not target.is_folder():
        if len(files) > 1:
            raise UsageError(f"{target}: names a file, but several sources need a folder")
        return dict.fromkeys(files, target)
    names = output_names({source: place + ending for source, place in files.items()})
    return {source: target / name for source, name in names.items()}


def _numbered(target: Place, count: int) -> list[Place]:
    """look.cube for one shot, and look-1.cube, look-2.cube and so on for more, with digits enough to sort."""
    if count == 1:
        return [target]
    stem, ending = posixpath.splitext(target.address)
    return [locate(f"{stem}-{number:0{len(str(count))}}{ending}") for number in range(1, count + 1)]

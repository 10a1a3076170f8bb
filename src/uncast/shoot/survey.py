"""What a worker does to estimate one file."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from uncast import api, io
from uncast.colour.spaces import ColourSpace
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image, upright
from uncast.errors import naming, needs_extra
from uncast.estimators.chart import NoChart
from uncast.io import lights
from uncast.io.metadata import sidecar
from uncast.io.registry import format_for
from uncast.shoot import looks
from uncast.shoot.looks import Look
from uncast.shoot.opening import open_photo
from uncast.shoot.options import Editor, Progress
from uncast.shoot.places import Place, is_clip
from uncast.shoot.remote import Remote

MAP_SIDE = 1024


@dataclass(frozen=True)
class Survey:
    source: Place
    edit: Edit
    picture: Place | None = None
    """Where to save the map of the light."""
    editor: Editor | None = None
    """Whose sidecar to write."""
    pools_map: bool = False
    """Whether the sidecar may take the mean of a map."""
    progress: Progress | None = None

    def __str__(self) -> str:
        return str(self.source)


@dataclass(frozen=True)
class Seen:
    """The light of a photo, or of one shot of a clip."""

    light: Illuminant
    space: ColourSpace
    move: float | None = None
    seconds: tuple[float, float] | None = None
    """When a shot starts and ends."""
    sidecar: str = ""
    """The name of the one that was written."""

    @classmethod
    def of(cls, look: Look, light: Illuminant, edit: Edit) -> Seen:
        return cls(light.seen_in(look.swatch.space), look.swatch.space, looks.move(look, light, edit))


def look_at(image: Image, edit: Edit, compared: bool = True) -> Look:
    """For a photo among others. With `edit.chart`, one that shows no chart has its own estimate."""
    light = api.find_light(image, replace(edit, chart=False))
    look = looks.look(image, light, compared)
    if edit.chart and not image.is_grey:
        with suppress(NoChart):
            return replace(look, measured=api.find_light(image, edit))
    return look


def look_at_file(compared: bool, task: Survey) -> Look:
    with naming(task.source), task.source.fetched() as path:
        return look_at(open_photo(path, task.edit), task.edit, compared)


def survey_file(task: Survey) -> list[Seen]:
    if not is_clip(task.source.address):
        return [survey_photo(task)]
    with naming(task.source), task.source.fetched() as path:
        with needs_extra("video"):
            from uncast.video.shots import find_shots
        shots = find_shots(path, task.edit, task.progress)
    return [Seen(shot.light.seen_in(shot.space), shot.space, seconds=(shot.start, shot.end)) for shot in shots]


def survey_photo(task: Survey) -> Seen:
    with naming(task.source), task.source.fetched() as path:
        image = open_photo(path, task.edit)
        light = api.find_light(image, task.edit)
        seen = Seen.of(looks.look(image, light, compared=False), light, task.edit)
        if task.picture:
            _save_map(image, light, task.picture)
        return replace(seen, sidecar=_write_sidecar(task, path, image, light)) if task.editor else seen


def _save_map(image: Image, light: Illuminant, place: Place) -> None:
    height, width = image.pixels.shape[:2]
    scale = min(1, MAP_SIDE / max(height, width))
    shown = lights.picture(light, max(1, round(height * scale)), max(1, round(width * scale)))
    shown = replace(shown, pixels=upright(shown.pixels, image.metadata.orientation))
    with place.writing() as path:
        io.save(shown, path, format_for(PurePath(place.name)))


def _write_sidecar(task: Survey, photo: Path, image: Image, light: Illuminant) -> str:
    """A remote photo's sidecar is brought beside its local copy, so that the edits in it are kept, and sent back."""
    assert task.editor is not None
    beside = task.source.sibling(sidecar.path_for(photo, task.editor).name) if isinstance(task.source, Remote) else None
    if beside and beside.version():
        with beside.fetched() as earlier:
            earlier.copy_into(photo.parent)
    controls = {"strength": task.edit.strength, "warmth": task.edit.warmth}
    light = light.pooled() if task.pools_map else light
    written = sidecar.save_sidecar(photo, light, task.editor, image=image, **controls)
    if beside:
        with beside.writing() as path:
            written.copy(path)
    return str(beside or written)

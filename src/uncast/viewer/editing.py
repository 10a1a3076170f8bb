"""What the page's controls do to the edits of one photo or many."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from uncast import api
from uncast.core.edit import RANGES, Edit
from uncast.errors import UncastError, naming
from uncast.shoot import matching, scenes
from uncast.shoot.words import count
from uncast.viewer import options
from uncast.viewer.album import Album
from uncast.viewer.jobs import Job
from uncast.viewer.photos import AUTOMATIC, Photo

type Revision = Callable[[Photo, Edit], Edit]
"""Gives a photo's new edit from its old one."""


def change(album: Album, photo: Photo, selection: Sequence[Photo], changes: Mapping[str, Any]) -> None:
    """Set some options for `photo` and the selection. Changes that `photo` cannot take are refused."""
    title = " and ".join(changes)
    edit = _tried(photo, options.changed(album.history.edit(photo), changes))

    def revised(_: Photo, old: Edit) -> Edit:
        return options.changed(old, changes)

    if len(selection) == 1 or not changes.keys() & options.ABOUT_THE_LIGHT:
        album.history.change(title, selection, revised, is_nudge=changes.keys() <= RANGES.keys())
    elif edit.chart or edit.gives_light:
        _spread_light(album, title, photo, edit, selection)
    else:
        _where_it_fits(album, title, selection, plan=lambda _: revised)


def pick_grey(album: Album, photo: Photo, selection: Sequence[Photo], x: float, y: float) -> None:
    """Measure the light at a point of `photo`, and give it to the rest of the selection."""
    edit = _tried(photo, options.with_grey(album.history.edit(photo), photo.image(), x, y))
    if len(selection) == 1:
        album.history.change("grey point", [photo], lambda *_: edit)
    else:
        _spread_light(album, "grey point", photo, edit, selection)


def reset(album: Album, photos: Sequence[Photo]) -> None:
    album.history.change("reset", photos, lambda *_: AUTOMATIC)


def copy_settings(album: Album, photo: Photo, targets: Sequence[Photo]) -> None:
    """Each target finds its own light in the same way or, if that way is the photo's own, takes the photo's."""
    edit = album.history.edit(photo)

    def copied(_photo: Photo, _old: Edit) -> Edit:
        return edit

    if options.belongs_to_its_photo(edit) or edit.gives_light:
        share_light(album, photo, targets)
    elif edit.to_dict().keys() & options.ABOUT_THE_LIGHT:
        _where_it_fits(album, "settings", targets, plan=lambda _: copied)
    else:
        album.start("Applying", len(targets), partial(_commit, album, "settings", targets, copied))


def share_light(album: Album, photo: Photo, targets: Sequence[Photo]) -> None:
    """Give the targets the photo's light and its controls."""
    _spread_light(album, "shared light", photo, album.history.edit(photo), targets, with_controls=True)


def match_scenes(album: Album, targets: Sequence[Photo]) -> None:
    """Give each scene among the targets one light, as `--consistent` does."""

    def plan(photos: list[Photo]) -> Revision:
        looks = [photo.look() for photo in photos]
        shown = album.survey.scenes
        numbers = [shown[photo] for photo in photos] if shown.keys() >= set(photos) else scenes.group(looks)
        lights = dict(zip(photos, matching.consistent(looks, numbers), strict=True))
        return lambda photo, old: old.with_light(lights[photo])

    _where_it_fits(album, "one light for each scene", targets, plan)


def _spread_light(
    album: Album, title: str, photo: Photo, edit: Edit, targets: Sequence[Photo], with_controls: bool = False
) -> None:
    """`photo` gets `edit`, and the other targets get the light that it finds, each in its own colours."""
    own = photo.look().light
    light = replace(photo.light(edit).pooled().in_space(own.to_srgb), encoding=own.encoding)
    reference = replace(photo.look(), light=light)

    def plan(photos: list[Photo]) -> Revision:
        lights = dict(zip(photos, matching.carried([each.look() for each in photos], reference), strict=True))

        def revised(each: Photo, old: Edit) -> Edit:
            if each == photo:
                return edit
            new = old.with_light(lights[each])
            return replace(new, strength=edit.strength, warmth=edit.warmth) if with_controls else new

        return revised

    _where_it_fits(album, title, targets, plan)


def _where_it_fits(album: Album, title: str, targets: Sequence[Photo], plan: Callable[[list[Photo]], Revision]) -> None:
    """As a job: plan new edits for the targets that can be read, save those that fit, and name the other photos."""

    def passing(job: Job, check: Callable[[Photo], object], photos: Sequence[Photo]) -> list[Photo]:
        passed = []
        job.done = 0
        with job.pool() as pool:
            for photo, result in pool.map(check, photos, ordered=True):
                job.done += 1
                if isinstance(result, UncastError):
                    job.problems.append(str(result))
                else:
                    passed.append(photo)
        return passed

    def work(job: Job) -> str:
        readable = passing(job, Photo.look, targets)
        if job.is_cancelled or not readable:
            return "Nothing has changed"
        revised = plan(readable)
        job.title = "Applying"
        fitting = passing(job, lambda photo: _fits(photo, revised(photo, album.history.edit(photo))), readable)
        return "Nothing has changed" if job.is_cancelled else _commit(album, title, fitting, revised, job)

    album.start("Looking at photos", len(targets), work)


def _commit(album: Album, title: str, photos: Sequence[Photo], revised: Revision, job: Job) -> str:
    album.history.change(title, photos, revised)
    left = job.total - len(photos)
    return f"Applied to {count(len(photos), 'photo')}" + (f", and left {left} unchanged" if left else "")


def _tried(photo: Photo, edit: Edit) -> Edit:
    """`edit`, once its light has been found and applied."""
    _fits(photo, edit.with_light(photo.light(edit)))
    return edit


def _fits(photo: Photo, edit: Edit) -> None:
    """Raise if the method or the light does not suit this photo. A tiny copy tells, where nothing is measured."""
    light = photo.light(edit) if options.belongs_to_its_photo(edit) else None
    with naming(photo.name):
        api.correct_image(api.opened(photo.look().swatch, edit), edit, light)

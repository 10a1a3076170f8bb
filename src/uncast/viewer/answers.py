"""What the page is told about the album and its photos."""

import hashlib
from functools import lru_cache
from typing import Any

from uncast.core import spec
from uncast.core.edit import Edit
from uncast.viewer import options, pictures
from uncast.viewer.album import Album
from uncast.viewer.photos import Photo

SHOWS = ("before", "after", "light")


def overview(album: Album) -> dict[str, Any]:
    """Everything that the filmstrip and the controls show."""
    history, survey = album.history, album.survey
    # Whether work goes on is read before its results, so that the page never stops asking too soon.
    return {
        "job": album.job.report(album.shortened) if album.job else None,
        "unseen": survey.unseen,
        "sortings": survey.sortings,
        "title": album.root.name,
        "edits": str(history.saved.path),
        "problems": album.problems,
        "added": str(album.added),
        "undo": history.done[-1].title if history.done else None,
        "redo": history.undone[-1].title if history.undone else None,
        "photos": [_entry(album, photo) for photo in album.photos.values()],
    }


def _entry(album: Album, photo: Photo) -> dict[str, Any]:
    sighting = album.survey.sightings.get(photo)
    confidence = sighting.look.light.confidence if sighting else None
    return _brief(album.history.edit(photo)) | {
        "id": photo.id,
        "name": photo.name,
        "scene": album.survey.scenes.get(photo),
        "confidence": None if confidence is None else round(confidence, 3),
        "change": round(sighting.change, 2) if sighting else None,
        "error": photo in album.survey.errors,
    }


@lru_cache(1 << 14)
def _brief(edit: Edit) -> dict[str, Any]:
    """The edit without a light's figures, and a stamp that changes with any part of it."""
    whole = edit.to_dict()
    brief = whole | {"light": True} if "light" in whole else whole
    return {"edit": brief or None, "stamp": hashlib.sha256(ascii(whole).encode()).hexdigest()[:8]}


def reading(photo: Photo, edit: Edit) -> dict[str, Any]:
    """A photo's light, and the methods that it can take."""
    image, light = photo.image(edit), photo.light(edit)
    return {
        "version": str(photo.version()),
        "size": pictures.size_of(image),
        "light": light.summary(),
        "swatch": pictures.swatch(light),
        "methods": options.fitting_methods(image),
        "compared": options.compared_methods(image),
    }


def picture(photo: Photo, edit: Edit, show: str, size: str) -> bytes:
    if show not in SHOWS:
        raise spec.unknown("picture", show, SHOWS)
    if size not in pictures.SIDES:
        raise spec.unknown("size", size, pictures.SIDES)
    if show == "light":
        return pictures.light_map(photo.image(edit, pictures.TILE), photo.light(edit))
    image = photo.image(edit, pictures.SIDES[size])
    return pictures.before(image) if show == "before" else pictures.after(image, edit, photo.light(edit))

"""A photo, and what has been read of it lately."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from uncast import api
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.errors import naming
from uncast.shoot import looks
from uncast.shoot.local import Local
from uncast.viewer import pictures

AUTOMATIC = Edit()


@dataclass(frozen=True)
class Photo:
    source: str
    """Its path, as it was found."""
    name: str
    """Its place in the folder, and so among the exports."""
    path: Path
    """Its resolved path, by which its edit is saved."""

    def __str__(self) -> str:
        return self.name

    @cached_property
    def id(self) -> str:
        """How the page names it. It depends on no other file, so an open page stays right as files come and go."""
        return hashlib.sha256(os.fsencode(self.name)).hexdigest()[:12]

    def version(self) -> tuple[int, int]:
        """Changes with the file."""
        with naming(self.source):
            stat = self.path.stat()
        return stat.st_size, stat.st_mtime_ns

    def image(self, edit: Edit = AUTOMATIC, side: int | None = None) -> Image:
        """Its first picture, with the values read as `edit` says, at one of `pictures.SIDES`."""
        if side is None:
            image = _full(self, self.version())
        elif side > pictures.THUMBNAIL:
            image = _reduced(self, self.version(), side)
        else:
            image = _glance(self, self.version())[0]
        return api.opened(image, edit)

    def look(self) -> looks.Look:
        """What scenes are told by, with the light that `auto` finds."""
        return _look(self, self.version())

    def light(self, edit: Edit) -> Illuminant:
        """The very light that an export will use."""
        if edit.light is not None or edit.kelvin is not None:
            return api.find_light(self.source, edit)
        finding = replace(edit, strength=AUTOMATIC.strength, warmth=AUTOMATIC.warmth).to_dict()
        return _light(self, self.version(), json.dumps(finding)) if finding else self.look().light


def versions_of(photos: Iterable[Photo]) -> dict[Photo, object]:
    """None for a file that has gone."""
    return {photo: Local(photo.source).version() for photo in photos}


_IN_MEMORY: WeakValueDictionary[tuple[Photo, object], Image] = WeakValueDictionary()


def _read(photo: Photo, version: object) -> Image:
    """Decoded only if nothing still holds its pixels."""
    image = _IN_MEMORY.get((photo, version))
    if image is None:
        image = _IN_MEMORY[photo, version] = replace(api.opened(photo.source, AUTOMATIC), frames=())
    return image


_full = lru_cache(2)(_read)


@lru_cache(12)
def _reduced(photo: Photo, version: object, side: int) -> Image:
    return pictures.reduced(_full(photo, version), side)


@lru_cache(64)
def _light(photo: Photo, version: object, finding: str) -> Illuminant:
    with naming(photo.name):
        return api.find_light(_full(photo, version), Edit.from_dict(json.loads(finding)))


@cache
def _look(photo: Photo, version: object) -> looks.Look:
    return _glance(photo, version)[1]


@lru_cache(2500)
def _glance(photo: Photo, version: object) -> tuple[Image, looks.Look]:
    """Not through `_full`, so that a pass over the folder does not push out the photo that is being edited."""
    image = _read(photo, version)
    with naming(photo.source):
        return pictures.reduced(image, pictures.THUMBNAIL), looks.look(image, api.find_light(image, AUTOMATIC))

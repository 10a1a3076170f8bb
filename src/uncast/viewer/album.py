"""The photos of one viewing, and the pictures made from them."""

import io as streams
import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from uncast import api, io
from uncast.core import edit as core_edit
from uncast.core.illuminant import NEUTRAL, Illuminant
from uncast.core.image import Image, Metadata, grey_as_rgb, upright
from uncast.correction import formula
from uncast.errors import UncastError, naming
from uncast.estimators.grey_card import Region
from uncast.io import lights
from uncast.io.formats import jpeg
from uncast.io.metadata import thumbnails
from uncast.io.registry import PHOTO_SUFFIXES
from uncast.shoot import runner
from uncast.shoot.pool import open_pool
from uncast.shoot.settings import Settings
from uncast.shoot.sources import find

SCREEN, THUMBNAIL = 1600, 200


@dataclass(frozen=True)
class Edit:
    """What the page has chosen for a photo."""

    method: str = "auto"
    local: bool = False
    strength: float = 1.0
    warmth: float = 0.0
    source: int = -1
    """The photo in which the light is found, if not this one."""
    x: float = -1.0
    y: float = -1.0
    """A grey point in that photo, as shares of its width and height."""


def _reduced(image: Image, side: int) -> Image:
    height, width = image.pixels.shape[:2]
    scale = min(1, side / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    pixels = thumbnails.shrunk(image.pixels, *size)
    return replace(image, pixels=grey_as_rgb(pixels[..., 0]) if image.is_grey else pixels, alpha=None, frames=())


def _as_jpeg(image: Image, orientation: int) -> bytes:
    """Upright, with its profile and no other metadata."""
    buffer = streams.BytesIO()
    metadata = Metadata(icc=image.metadata.icc if image.metadata.icc[16:20] == b"RGB " else b"")
    jpeg.write(replace(image, pixels=upright(image.pixels, orientation), metadata=metadata), buffer, 88)
    return buffer.getvalue()


def _as_taken(image: Image) -> Image:
    """A RAW has no look until it is rendered: give it the camera's balance."""
    return formula.apply(image, NEUTRAL, strength=0) if image.encoding == "raw" else image


class Album:
    def __init__(self, path: Path, output: Path | None) -> None:
        root = (path if path.is_dir() else path.parent).resolve()
        self.title, self.output = root.name, output or root / "corrected"
        files = find([path], PHOTO_SUFFIXES, self.output).files
        # A link may lead out of the folder, and nothing outside it is served.
        self.places = {s: p for s, p in files.items() if not path.is_dir() or Path(s).resolve().is_relative_to(root)}
        self.paths = list(self.places)
        self._lock = threading.Lock()
        self._full = lru_cache(2)(self._read)
        self._screen = lru_cache(8)(lambda version: _reduced(self._full(version), SCREEN))
        self._light = lru_cache(64)(self._estimate)
        self._glance = lru_cache(4096)(self._look)

    def add(self, path: Path, name: str) -> int:
        io.read(path)
        with self._lock:
            self.places[str(path)] = name
            self.paths.append(str(path))
            return len(self.paths) - 1

    def _version(self, photo: int) -> tuple[str, int]:
        """The key to a photo in the caches."""
        if not 0 <= photo < len(self.paths):
            raise UncastError(f"there is no photo {photo}")
        with naming(self.paths[photo]):
            return self.paths[photo], Path(self.paths[photo]).stat().st_mtime_ns

    def _read(self, version: tuple[str, int]) -> Image:
        return io.read(version[0])

    def _look(self, version: tuple[str, int]) -> tuple[bytes, float | None]:
        image = io.read(version[0], quick=True)
        return _as_jpeg(_as_taken(_reduced(image, THUMBNAIL)), image.metadata.orientation), api.estimate(
            image
        ).confidence

    def _estimate(self, version: tuple[str, int], method: str, local: bool, x: float, y: float) -> Illuminant:
        image = self._full(version)
        if x < 0:
            return api.estimate(image, method, local=local or None)
        return api.estimate(image, region=self.region(image, x, y))

    @staticmethod
    def region(image: Image, x: float, y: float) -> Region:
        """A square around a point, a hundredth of the photo wide."""
        height, width = upright(image.pixels, image.metadata.orientation).shape[:2]
        side = min(height, width, max(3, max(height, width) // 100))
        left, top = (
            int(np.clip(share * length - side / 2, 0, length - side)) for share, length in ((x, width), (y, height))
        )
        return left, top, side, side

    def glance(self, photo: int) -> tuple[bytes, float | None]:
        """A thumbnail, and the confidence of `auto`."""
        return self._glance(self._version(photo))

    def light(self, photo: int, edit: Edit) -> Illuminant:
        source = photo if edit.source < 0 else edit.source
        light = self._light(self._version(source), edit.method, edit.local, edit.x, edit.y)
        return light if source == photo else light.pooled()

    def picture(self, photo: int, edit: Edit, show: str) -> bytes:
        """`show` is before, after or light."""
        image = self._screen(self._version(photo))
        if show == "before":
            shown = _as_taken(image)
        elif show == "light":
            shown = lights.picture(self.light(photo, edit), *(max(1, side // 4) for side in image.pixels.shape[:2]))
        else:
            shown = formula.apply(image, self.light(photo, edit), edit.strength, edit.warmth)
        return _as_jpeg(shown, image.metadata.orientation)

    def export(self, photo: int, edit: Edit) -> runner.Outcome:
        """Write the photo at full size, exactly as `uncast correct` would."""
        source = self._version(photo)[0]
        settings = Settings(edit.method, edit.local or None, strength=edit.strength, warmth=edit.warmth).checked()
        if edit.x >= 0 or edit.source not in (-1, photo):
            settings = settings.with_light(self.light(photo, edit))
        with self._lock, open_pool(1) as pool:
            batch = {source: core_edit.Edit.of(settings.method, **settings.estimating, **settings.controls)}
            destination = runner.Destination(self.output, protected=tuple(map(Path, self.paths)))
            (outcome,) = runner.correct_all(batch, self.places, destination, pool)
        if outcome.error:
            raise outcome.error
        return outcome

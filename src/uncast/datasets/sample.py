"""One record of a dataset."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw

from uncast import io
from uncast.core import cache
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.core.preview import Preview
from uncast.errors import naming
from uncast.io.atomic import replacing

Polygon = Sequence[Sequence[float]]
CACHED_FROM = 1 << 20
"""Previews of files with at least this many bytes are kept on disk."""


@dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    truth: Illuminant | Callable[[], Illuminant]
    """The light, or a function that loads or works it out."""
    reference: Path | None = None
    """The same picture, correctly balanced."""
    camera: str = ""
    scene: str = ""
    fold: str = ""
    dataset: str = ""
    levels: Mapping[str, Any] = field(default_factory=dict)
    """The `Image` fields (encoding, black, white, curve) that the file does not state itself."""
    hidden: Sequence[Polygon] = ()
    """Where the colour target is, as corners (x, y)."""
    hidden_frame: tuple[float, float] | None = None
    """The width and height that `hidden` is measured in, if not the image's own."""
    mask_file: Path | None = None
    """A picture that is 0 where the image must not be used."""
    underwater: bool = False
    """Whether it shows the sea's life, with no known light. It teaches a model what water looks like."""
    simulated: bool = True
    """Whether training may give it another light. A sunset is fine as it is, but its own light is not neutral."""
    weight: float = 1.0
    """How often training draws it, beside other images of a dataset of that size."""

    @cached_property
    def id(self) -> str:
        """Recognises the file after it has been moved or renamed."""
        with naming(self.path), self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:10]

    @property
    def id_in_format_1(self) -> str:
        """What model cards of format 1 list."""
        return hashlib.sha256(os.fsencode(f"{self.path.name} {self.path.stat().st_size}")).hexdigest()[:10]

    def light(self) -> Illuminant:
        return self.truth() if callable(self.truth) else self.truth

    def image(self) -> Image:
        with naming(self.path):
            return replace(io.read(self.path), **self.levels)

    def preview(self, size: int) -> Preview:
        """The image's preview, with the colour target masked."""
        stat = self.path.stat()
        if stat.st_size < CACHED_FROM:
            return self._preview(size)
        masked_at = self.mask_file and self.mask_file.stat().st_mtime_ns
        key = (self.path.resolve(), stat.st_mtime_ns, stat.st_size, size, self.levels, self.hidden, self.hidden_frame)
        name = hashlib.sha256(repr((key, self.mask_file, masked_at)).encode()).hexdigest()[:32]
        cached = cache.folder("previews") / f"{name}.npz"
        if cached.exists():
            with np.load(cached) as stored:
                return Preview(**{**stored, "encoding": stored["encoding"].item()})
        preview = self._preview(size)
        with replacing(cached) as file:
            np.savez(file, **{key: value for key, value in vars(preview).items() if value is not None})
        return preview

    def _preview(self, size: int) -> Preview:
        image = self.image()
        mask = self._mask(*image.pixels.shape[:2]) if self.hidden or self.mask_file else None
        with naming(self.path):
            return Preview.of(image, size, mask)

    def _mask(self, height: int, width: int) -> np.ndarray:
        used = io.read(self.mask_file).pixels.any(axis=2) if self.mask_file else np.ones((height, width), bool)
        picture = PIL.Image.fromarray(used)
        scale = np.divide((width, height), self.hidden_frame or (width, height))
        for polygon in self.hidden:
            PIL.ImageDraw.Draw(picture).polygon(np.rint(np.multiply(polygon, scale)).ravel().tolist(), 0, 0)
        return np.asarray(picture)


def box(left: float, top: float, right: float, bottom: float) -> Polygon:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]

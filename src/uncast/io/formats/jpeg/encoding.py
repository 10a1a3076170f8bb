"""Compress a picture as its source was compressed."""

import bisect
from dataclasses import dataclass
from functools import cache, lru_cache

import imagecodecs
import numpy as np

from uncast.core.image import Image, join_channels
from uncast.io.containers import segments
from uncast.io.containers.segments import Frame, Segment

QUALITY = 95
type Table = tuple[int, ...]
"""64 quantisation steps, in zigzag order."""


@dataclass(frozen=True)
class Settings:
    tables: tuple[Table, ...] = ()
    """One for each component."""
    subsampling: str = "444"
    progressive: bool = False

    @classmethod
    def of(cls, found: list[Segment], frame: Frame) -> Settings:
        return cls(_tables(found, frame), _subsampling(frame), frame.progressive)


def _tables(found: list[Segment], frame: Frame) -> tuple[Table, ...]:
    tables = {}
    for body in (segment.body for segment in found if segment.marker == segments.TABLES):
        while body:
            is_wide, number = divmod(body[0], 16)
            steps = np.frombuffer(body, ">u2" if is_wide else "u1", 64, 1)
            tables[number] = tuple(steps.tolist())
            body = body[1 + steps.nbytes :]
    finest = (1,) * 64  # A lossless JPEG has no tables.
    return tuple(tables.get(number, finest) for number in frame.components[2::3])


def _subsampling(frame: Frame) -> str:
    """The rare layouts that Pillow cannot write get the nearest one with more colour detail."""
    if frame.channels < 3:
        return "444"
    (luma_across, luma_down), (across, down), *_ = (divmod(factors, 16) for factors in frame.components[1::3])
    if luma_across < 2 * across:
        return "444"
    return "422" if luma_down < 2 * down else "420"


def encode(image: Image, settings: Settings, quality: int | None) -> bytes:
    """An 8-bit image as a stream with no metadata but JFIF's. `quality` replaces the source's tables."""
    samples = np.ascontiguousarray(join_channels(image))
    quality = quality or (_quality_of(settings.tables) if settings.tables else QUALITY)
    if quality and not settings.progressive:  # imagecodecs takes the array as it is, but knows only the usual tables.
        return bytes(_with_usual_tables(samples, quality, settings.subsampling))
    from uncast.io.formats.jpeg import any_tables  # Loading Pillow takes longer than a small photo does.

    tables = _usual_tables(quality) if quality else settings.tables
    return any_tables.encode(samples, tables, settings.subsampling, settings.progressive)


def _with_usual_tables(samples: np.ndarray, quality: int, subsampling: str = "444") -> bytes:
    return imagecodecs.jpeg8_encode(samples, quality, subsampling=subsampling if samples.ndim == 3 else None)


@cache
def _usual_tables(quality: int) -> tuple[Table, ...]:
    found = segments.walk(bytes(_with_usual_tables(np.zeros((1, 1, 3), np.uint8), quality))).segments
    return _tables(found, segments.frame(found))


@lru_cache(64)
def _quality_of(tables: tuple[Table, ...]) -> int | None:
    """The quality at which libjpeg makes these very tables, if there is one."""
    qualities = range(100, 1, -1)
    index = bisect.bisect_left(qualities, sum(tables[0]), key=lambda quality: sum(_usual_tables(quality)[0]))
    quality = 100 - index
    return quality if _usual_tables(quality)[: len(tables)] == tables else None

"""Compress a picture as its source was compressed."""

import bisect
import io
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import imagecodecs
import numpy as np

from uncast.core.image import Image
from uncast.io.containers import segments
from uncast.io.containers.segments import Frame, Segment
from uncast.io.conversion import integer_samples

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
    """A stream with a JFIF segment and no other metadata. `quality` replaces the source's tables."""
    samples = integer_samples(image, 8)
    quality = quality or (_quality_of(settings.tables) if settings.tables else QUALITY)
    if quality and not settings.progressive:  # imagecodecs takes the array as it is, but knows only the usual tables.
        return bytes(_with_usual_tables(samples, quality, settings.subsampling))
    return _with_pillow(samples, replace(settings, tables=_usual_tables(quality)) if quality else settings)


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


def _with_pillow(samples: np.ndarray, settings: Settings) -> bytes:
    import PIL.Image
    from PIL.JpegImagePlugin import zigzag_index

    distinct = settings.tables[:2] if settings.tables[1:2] == settings.tables[2:] else settings.tables
    tables = [[table[index] for index in zigzag_index] for table in distinct]
    picture = PIL.Image.fromarray(samples)
    save = partial(picture.save, format="JPEG", qtables=tables, subsampling=":".join(settings.subsampling))
    # Pillow lets other threads run only while it writes to a descriptor, and then misses a write that a full disk
    # cuts short. So the end is checked, and memory serves where the folder for temporary files does not.
    with suppress(OSError), tempfile.TemporaryFile() as file:
        save(file, progressive=settings.progressive)
        file.seek(0)
        if (data := file.read()).endswith(segments.END):
            return data
    try:
        save(buffer := io.BytesIO(), progressive=settings.progressive)
    except OSError:  # Pillow gives a progressive picture two bytes a pixel, which fine noise overflows.
        save(buffer := io.BytesIO())
    return buffer.getvalue()

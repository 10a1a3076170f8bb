"""AVIF, through libavif: stills as imagecodecs has it, and animations as Pillow does."""

import io
from dataclasses import dataclass, field, replace
from typing import IO

import imagecodecs
import numpy as np

from uncast.core.bands import cores
from uncast.core.image import Image, Timing
from uncast.errors import UncastError
from uncast.io.containers import boxes, tracks
from uncast.io.containers.items import Container
from uncast.io.formats import animation
from uncast.io.formats.assembly import assembled
from uncast.io.formats.heif import details, geometry
from uncast.io.formats.heif import file as heif
from uncast.io.formats.heif.attachments import Attachments
from uncast.io.formats.heif.grafting import Coding
from uncast.io.metadata import exif, profiles, signatures
from uncast.io.metadata.outgoing import outgoing

QUALITY = 85
_SPEED = 8
_LOSSLESS = 100
"""At this quality the encoder stores RGB, whatever matrix and subsampling it is given."""
_HIGH_DEPTH, _TWELVE_BITS, _GREY, _HALF_ACROSS, _HALF_DOWN = 0x40, 0x20, 0x10, 0x08, 0x04
"""Flags in the third byte of the `av1C` box."""


@dataclass(frozen=True)
class Animation:
    chroma: str = "420"
    movie: tracks.Movie = field(default_factory=tracks.Movie)
    attachments: Attachments = field(default_factory=Attachments)


def read(file: IO[bytes]) -> Image:
    data = file.read()
    return _read_animation(data) if b"avis" in boxes.find(data, b"ftyp") else heif.read(data, "avif", _decode)


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    if timing := image.metadata.timing:
        file.write(_animation(image, timing, quality or QUALITY))
        return []
    return heif.write(image, file, quality, _encode)


def _coding(container: Container) -> Coding:
    flags = geometry.first_tile(container).property(b"av1C")[2]
    bits = 12 if flags & _TWELVE_BITS else 10 if flags & _HIGH_DEPTH else 8
    chromas = {_GREY: "400", _HALF_DOWN: "420", _HALF_ACROSS: "422"}
    chroma = next((name for flag, name in chromas.items() if flags & flag), "444")
    return Coding(bits, chroma, details.code_points(container, container.main))


def _decode(data: bytes, container: Container) -> tuple[np.ndarray, Coding]:
    coding = _coding(container)
    if not coding.code_points:  # Then the coded picture itself says them.
        stream = imagecodecs.avif_info(data)
        points = int(stream["primaries"]), int(stream["transfer"]), int(stream["matrix"])
        coding = replace(coding, code_points=points)
    return imagecodecs.avif_decode(data, numthreads=cores())[geometry.crop(container.main)], coding


def _encode(samples: np.ndarray, coding: Coding) -> bytes:
    primaries, transfer, matrix = coding.written_points
    colour = {"primaries": primaries, "transfer": transfer, "matrix": matrix}
    layout = {"bitspersample": coding.bits, "pixelformat": f"yuv{coding.chroma}"}
    level = _LOSSLESS if coding.is_lossless else min(coding.quality or QUALITY, _LOSSLESS - 1)
    return bytes(imagecodecs.avif_encode(samples, level, speed=_SPEED, numthreads=cores(), **colour, **layout))


def _read_animation(data: bytes) -> Image:
    from PIL.AvifImagePlugin import AvifImageFile

    from uncast.io.formats import pillow

    container = Container.parse(data)
    heif.check_whole(container)
    coding, stored = _coding(container), details.read(container, "avif")
    fields = details.colour(stored, coding.code_points)
    if coding.bits > 8 or profiles.is_hdr(fields):
        raise UncastError("animated AVIF in HDR, or of more than 8 bits, is not supported")
    with AvifImageFile(io.BytesIO(data)) as picture:
        heif.check_held(picture.size, container.main.size())
        frames, timing = pillow.decode(picture, tracks.plays(data))
    # Pillow rounds the durations to milliseconds, which sound would drift from.
    timing = replace(timing, durations=tracks.durations(data, len(frames)))
    native = Animation(coding.chroma, tracks.Movie.of(data), Attachments.of(data))
    bound, lost = _besides_the_frames(native, container)
    lost += stored.lost + stored.bound
    if len(frames) == 1:  # libavif writes one frame only as a still.
        lost += (*bound, "the animation's timing")
        return assembled(frames, replace(stored, bound=(), lost=lost), None, **fields)
    return assembled(frames, replace(stored, timing=timing, bound=bound, lost=lost), native, **fields)


def _besides_the_frames(native: Animation, container: Container) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of what only an animated AVIF holds, and of what is not written again."""
    aspect = container.main.property(b"pasp")
    bound = {"the sound": native.movie.others, "the clip's tags": native.movie.tags}
    lost = {
        signatures.LOST: signatures.LOST in native.attachments.lost,
        "the crop": container.main.property(b"clap"),
        "the shape of the pixels": aspect[:4] != aspect[4:],
    }
    return (*filter(bound.get, bound), *native.attachments.bound), tuple(filter(lost.get, lost))


def _animation(image: Image, timing: Timing, quality: int) -> bytes:
    import PIL.Image

    from uncast.io.formats import pillow

    native = image.metadata.native if isinstance(image.metadata.native, Animation) else Animation()
    new = outgoing(image, dpi_in_exif=True)
    first, *others = animation.frames(image)
    data = pillow.encode(
        first,
        "AVIF",
        save_all=True,
        append_images=[PIL.Image.fromarray(samples) for samples in others],
        duration=[max(1, each) for each in animation.ticks(timing.durations, native.movie.timescale)],
        quality=quality,
        speed=_SPEED,
        subsampling=":".join(native.chroma),
        exif=exif.PREFIX + new.exif if new.exif else b"",
        icc_profile=new.icc,
        xmp=new.xmp,
    )
    data = tracks.completed(data, native.movie, timing.loops)
    return b"".join([data, *native.attachments.moved_to(len(data))])

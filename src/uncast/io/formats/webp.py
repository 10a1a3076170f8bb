"""WebP. libwebp codes the pictures, and we put the chunks around them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import imagecodecs
import numpy as np

from uncast.core.image import Image, Metadata, Timing
from uncast.io.containers import directories, riff
from uncast.io.conversion import at_depth, integer_samples
from uncast.io.formats import animation, pillow
from uncast.io.formats.assembly import assembled
from uncast.io.limits import check_size
from uncast.io.metadata import exif, signatures, xmp
from uncast.io.metadata.outgoing import NOTHING, outgoing

QUALITY = 92
_PICTURE = (b"ANIM", b"ANMF", b"ALPH", b"VP8 ", b"VP8L")
_UNDERSTOOD = (*_PICTURE, b"VP8X", b"ICCP", b"EXIF", b"XMP ", signatures.RIFF_CHUNK)
_FLAGS = {b"ICCP": 0x20, b"ALPH": 0x10, b"EXIF": 0x08, b"XMP ": 0x04, b"ANIM": 0x02}
"""The bit of the `VP8X` chunk that says that each is there."""
_FRAME_HEADER, _DURATION = 16, slice(12, 15)
_NOT_BLENDED = b"\2"


@dataclass(frozen=True)
class Native:
    stored: Metadata = NOTHING
    is_lossless: bool = False
    background: bytes = bytes(4)
    others: list[riff.Chunk] = field(default_factory=list)
    trailer: bytes = b""


def read(file: IO[bytes]) -> Image:
    data = file.read()
    found, trailer = riff.parse(data)
    named, info = dict(found), imagecodecs.webp_info(data)
    is_animation = b"ANMF" in named
    height, width = info["shape"][-3:-1]
    check_size(width, height, info["frames"])
    tiff, packet = named.get(b"EXIF", b"").removeprefix(exif.PREFIX), named.get(b"XMP ", b"")
    first, others = directories.parse(tiff), [chunk for chunk in found if chunk[0] not in _UNDERSTOOD]
    stored = Metadata(
        "webp",
        exif.orientation(first),
        tiff,
        named.get(b"ICCP", b""),
        packet,
        bound=("the maker's own chunks",) if others or trailer.strip(b"\0") else (),
        lost=signatures.lost(signatures.RIFF_CHUNK in named or xmp.is_signed(packet)),
        timing=_timing(found) if is_animation else None,
        dpi=exif.dpi(first),
    )
    samples = imagecodecs.webp_decode(data, hasalpha=info["hasalpha"] or is_animation)
    if is_animation and not info["hasalpha"] and samples[..., 3].all():  # Opaque frames may still leave holes.
        samples = samples[..., :3]
    native = Native(stored, _is_lossless(found), named.get(b"ANIM", bytes(4))[:4], others, trailer)
    return assembled(samples if samples.ndim == 4 else [samples], stored, native, **exif.colour(stored.icc, first))


def _timing(found: list[riff.Chunk]) -> Timing:
    durations = [int.from_bytes(body[_DURATION], "little") for kind, body in found if kind == b"ANMF"]
    return Timing(tuple(durations), int.from_bytes(dict(found)[b"ANIM"][4:6], "little"), poster=False)


def _is_lossless(found: list[riff.Chunk]) -> bool:
    """Whether every picture is."""
    frames = [part for kind, body in found if kind == b"ANMF" for part in riff.chunks(body, _FRAME_HEADER, len(body))]
    return all(kind != b"VP8 " for kind, _ in (*found, *frames))


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    image = at_depth(image, 8)
    native = image.metadata.native if isinstance(image.metadata.native, Native) else Native()
    is_lossless = native.is_lossless and quality is None
    options = {"quality": quality or QUALITY, "lossless": is_lossless, "exact": is_lossless}
    if timing := image.metadata.timing:
        loops = min(timing.loops, 0xFFFF).to_bytes(2, "little")
        picture = [(b"ANIM", native.background + loops), *_frames(image, timing, options)]
    else:
        picture = _coded(integer_samples(image, 8), options)
    new = outgoing(image, native.stored, dpi_in_exif=True)
    parts = [(b"ICCP", new.icc), *picture, (b"EXIF", new.exif), (b"XMP ", new.xmp)]
    parts = [(kind, body) for kind, body in parts if body] + native.others
    file.writelines([riff.packed([_header(parts, image), *parts] if len(parts) > 1 else parts), native.trailer])
    return []


def _coded(samples: np.ndarray, options: dict[str, Any]) -> list[riff.Chunk]:
    found, _ = riff.parse(pillow.encode(samples, "WEBP", **options))
    return [chunk for chunk in found if chunk[0] in _PICTURE]


def _frames(image: Image, timing: Timing, options: dict[str, Any]) -> Iterator[riff.Chunk]:
    patches, durations = animation.patches(animation.frames(image)), animation.ticks(timing.durations, 1000)
    for (left, top, samples), duration in zip(patches, durations, strict=True):
        height, width = samples.shape[:2]
        header = _packed(left // 2, top // 2, width - 1, height - 1, duration) + _NOT_BLENDED
        yield b"ANMF", header + riff.joined(_coded(samples, options))


def _packed(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def _header(parts: list[riff.Chunk], image: Image) -> riff.Chunk:
    present = {kind for kind, _ in parts}
    if any(frame.alpha is not None for frame in (image, *image.frames)):
        present.add(b"ALPH")
    flags = sum(flag for kind, flag in _FLAGS.items() if kind in present)
    height, width = image.pixels.shape[:2]
    return b"VP8X", flags.to_bytes(4, "little") + _packed(width - 1, height - 1)

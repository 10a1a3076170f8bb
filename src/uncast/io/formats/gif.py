"""GIF, animated too. With one light only the palettes change, so nothing is coded again."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from uncast.core.image import Image, Metadata, Timing, split_channels
from uncast.errors import UncastError
from uncast.io import palettes
from uncast.io.containers import blocks
from uncast.io.containers.blocks import APPLICATION, COMMENT, PICTURE, Block
from uncast.io.containers.directories import Directory
from uncast.io.conversion import at_depth
from uncast.io.formats import animation, pillow
from uncast.io.formats.animation import Patch
from uncast.io.formats.assembly import assembled
from uncast.io.metadata import exif, signatures, xmp
from uncast.io.metadata.outgoing import NOTHING, outgoing

_XMP, _ICC, _LOOPS = b"XMP DataXMP", b"ICCRGBG1012", b"NETSCAPE2.0"
_NAME_END = 1 + len(_XMP)
_XMP_END = b"\1" + bytes(range(255, -1, -1)) + b"\0"
"""XMP is not stored in parts. This leads a reader that takes it for parts to the end all the same."""
_LEFT, _CLEARED = 1, 2
"""What becomes of a frame after its time."""


@dataclass(frozen=True)
class Native:
    stored: Metadata
    blocks: list[Block]


def read(file: IO[bytes]) -> Image:
    found = blocks.parse(file.read())
    if not any(block.head.startswith(PICTURE) for block in found):
        raise UncastError("the GIF data is cut off, or holds no picture")
    frames, timing = _decode(found)
    packet = _application(found, _XMP).removesuffix(_XMP_END)
    others = [block for block in found if _is_detail(block) and not _is_any(block, _XMP, _ICC)]
    stored = Metadata(
        "gif",
        icc=blocks.joined(_application(found, _ICC)),
        xmp=packet,
        bound=tuple(dict.fromkeys("comments" if each.head == COMMENT else "application data" for each in others)),
        lost=signatures.lost(any(map(_is_signature, found)) or xmp.is_signed(packet)),
        timing=timing,
    )
    native = Native(stored, [block for block in found if not _is_signature(block)])
    return assembled(frames, stored, native, **exif.colour(stored.icc, Directory("<")))


def _decode(found: list[Block]) -> tuple[list[np.ndarray], Timing | None]:
    with GifImageFile(io.BytesIO(b"".join(map(bytes, found)))) as picture:
        repeats = picture.info.get("loop")
        plays = 0 if repeats == 0 else 1 + (repeats or 0)
        frames, timing = pillow.decode(picture, plays)
    return frames, timing if len(frames) > 1 else None


def _application(found: list[Block], name: bytes) -> bytes:
    return next((block.data[_NAME_END:] for block in found if block.is_application(name)), b"")


def _is_any(block: Block, *names: bytes) -> bool:
    return any(map(block.is_application, names))


def _is_signature(block: Block) -> bool:
    return block.is_application(signatures.GIF_APPLICATION)


def _is_detail(block: Block) -> bool:
    return block.head in (COMMENT, APPLICATION) and not _is_any(block, _LOOPS, signatures.GIF_APPLICATION)


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    native = image.metadata.native if isinstance(image.metadata.native, Native) else Native(NOTHING, [])
    frames, left_out = [at_depth(frame, 8) for frame in (image, *image.frames)], []
    found = _with_new_palettes(native.blocks, frames) if image.metadata.timing == native.stored.timing else None
    if not found:
        found = _with_details(_quantised(image), [*filter(_is_detail, native.blocks)])
        left_out = _beyond_a_palette(frames)
    new = outgoing(image, native.stored)
    if new.icc != native.stored.icc:
        found = _with_application(found, _ICC, blocks.in_parts(new.icc) if new.icc else b"")
    if new.xmp != native.stored.xmp:
        found = _with_application(found, _XMP, new.xmp.rstrip(b"\0") + _XMP_END if new.xmp else b"")
    if any(block.head.startswith(blocks.EXTENSION) for block in found):
        found[0] = found[0]._replace(head=b"GIF89a" + found[0].head[6:])
    file.writelines(map(bytes, found))
    return left_out


def _with_new_palettes(found: list[Block], frames: list[Image]) -> list[Block] | None:
    if not any(block.palette for block in found):
        return None
    old = [split_channels(samples) for samples in _decode(found)[0]]
    if len(old) != len(frames) or not all(map(_has_same_shape, old, frames, strict=True)):
        return None

    def shown() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for (pixels, alpha), frame in zip(old, frames, strict=True):
            seen = np.ones(pixels.shape[:2], bool) if alpha is None else alpha > 0
            yield pixels[seen], frame.pixels[seen]

    new = palettes.recoloured([block.palette for block in found], shown())
    return [block._replace(palette=palette) for block, palette in zip(found, new, strict=True)] if new else None


def _has_same_shape(old: tuple[np.ndarray, np.ndarray | None], frame: Image) -> bool:
    pixels, alpha = old
    return pixels.shape == frame.pixels.shape and np.array_equal(alpha, frame.alpha)  # type: ignore[arg-type]


def _quantised(image: Image) -> list[Block]:
    """A hole cannot be drawn over a colour, so frames with alpha are whole, and are cleared after their time."""
    timing = image.metadata.timing or Timing((0,), 1, poster=False)
    has_alpha = any(frame.alpha is not None for frame in (image, *image.frames))
    pictures = animation.frames(image)
    patches = (Patch(0, 0, samples) for samples in pictures) if has_alpha else animation.patches(pictures)
    found: list[Block] = []
    for patch, duration in zip(patches, animation.ticks(timing.durations, 100), strict=True):
        options = {"duration": 10 * min(duration, 0xFFFF), "disposal": _CLEARED if has_alpha else _LEFT}
        if not found and timing.loops != 1:
            options["loop"] = min(max(timing.loops - 1, 0), 0xFFFF)  # GIF counts the repeats.
        screen, *controls, picture, end = blocks.parse(pillow.encode(patch.samples, "GIF", interlace=False, **options))
        if found:
            found += [*controls, blocks.placed(picture, screen, patch.left, patch.top)]
        else:
            found = [screen, *controls, picture]
    return [*found, end]


def _beyond_a_palette(frames: list[Image]) -> list[str]:
    present = {
        "the colours beyond 256 a frame": any(palettes.count(frame.pixels) > 256 for frame in frames),
        "partial transparency": any(each.alpha is not None and (each.alpha % 255).any() for each in frames),
    }
    return [name for name, there in present.items() if there]


def _with_application(found: list[Block], name: bytes, data: bytes) -> list[Block]:
    new = [Block(APPLICATION, data=bytes([len(name)]) + name + data)] if data else []
    return _with_details([block for block in found if not block.is_application(name)], new)


def _with_details(found: list[Block], new: list[Block]) -> list[Block]:
    screen, *others = found
    loops = [block for block in others if block.is_application(_LOOPS)]  # Some readers want this one first.
    return [screen, *loops, *new, *(block for block in others if not block.is_application(_LOOPS))]

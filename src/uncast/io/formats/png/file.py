"""Take a PNG file apart, and put it together around new pixels."""

import io
import struct
from dataclasses import dataclass, replace
from typing import IO, NamedTuple

import imagecodecs
import numpy as np

from uncast.core.image import Image, Metadata, join_channels
from uncast.errors import UncastError
from uncast.io.containers import chunks
from uncast.io.containers.chunks import Chunk
from uncast.io.conversion import at_depth, depth
from uncast.io.formats.assembly import assembled
from uncast.io.formats.png import colour, details, encoding
from uncast.io.limits import DEFLATE_RATIO, check_claim, check_size
from uncast.io.metadata.outgoing import NOTHING
from uncast.io.palettes import palette_for

_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_SAMPLES = {_GREY: 1, _RGB: 3, _PALETTE: 1, _GREY_ALPHA: 2, _RGBA: 4}
_ANCILLARY = {b"bKGD": "the background colour", b"sBIT": "the significant bits", b"hIST": "the palette's histogram"}
_LAYOUT = (b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"iDOT", b"acTL", b"fcTL", b"fdAT", *_ANCILLARY)
"""Chunks that hold the pixels, or mean something only for the way in which those are stored."""


class _Header(NamedTuple):
    width: int
    height: int
    bits: int
    kind: int

    @classmethod
    def parse(cls, body: bytes) -> _Header:
        return cls(*struct.unpack_from(">IIBB", body))


@dataclass(frozen=True)
class Native:
    stored: Metadata
    layout: list[Chunk]
    """With the pixel data only for a grey or palette file, which may need none that is new."""
    details: list[Chunk]
    trailer: bytes


def read(file: IO[bytes]) -> Image:
    header = _Header.parse(file.read(33).ljust(33, b"\0")[16:])
    check_size(header.width, header.height)
    file.seek(0)
    data = file.read()
    bytes_a_pixel = _SAMPLES.get(header.kind, 1) * header.bits / 8
    check_claim(header.width, header.height, header.width * header.height * bytes_a_pixel / DEFLATE_RATIO, len(data))
    is_rgb = header.kind in (_RGB, _RGBA)
    found, trailer = chunks.parse(data, (b"IDAT", b"fdAT") if is_rgb else ())
    layout = [chunk for chunk in found if chunk.kind in _LAYOUT]
    stored, kept = details.read([chunk for chunk in found if chunk.kind not in _LAYOUT])
    if is_rgb and b"PLTE" in dict(layout):
        stored = replace(stored, lost=(*stored.lost, details.SUGGESTED_PALETTE))
    if trailer.strip(b"\0"):
        stored = replace(stored, bound=(*stored.bound, "the data after the picture"))
    if b"acTL" in dict(layout):
        frames, stored = _animation(data, header, stored)
    else:
        frames = [imagecodecs.png_decode(data)]
    fields = colour.read(dict(kept), stored, header.bits)
    return assembled(frames, stored, Native(stored, layout, kept, trailer), **fields)


def _animation(data: bytes, header: _Header, stored: Metadata) -> tuple[list[np.ndarray], Metadata]:
    from PIL.PngImagePlugin import PngImageFile

    from uncast.io.formats import pillow

    if header.bits > 8:
        raise UncastError("16-bit animated PNG is not supported")
    with PngImageFile(io.BytesIO(data)) as picture:
        frames, timing = pillow.decode(picture, picture.info.get("loop", 0))
    return frames, replace(stored, timing=timing)


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    native = image.metadata.native
    if not isinstance(native, Native):
        native = Native(NOTHING, [], [], b"")
    # The codes stay as they are, whatever levels they have.
    if native.layout and image.pixels.dtype in (np.uint8, np.uint16):
        image = replace(image, black=0, white=None)
    image = at_depth(image, 16 if depth(image) > 8 and not image.metadata.timing else 8)
    left_out: list[str] = []
    header, *layout = _with_same_data(native.layout, image) or _with_new_data(native.layout, image, left_out)
    described = details.rewritten(native.details, native.stored, image)
    file.writelines([*chunks.pieces([header, *described, *layout]), native.trailer])
    return left_out


def _with_same_data(layout: list[Chunk], image: Image) -> list[Chunk] | None:
    """The source's own chunks, if its pixel data still serves: unchanged grey, or indices into a new palette."""
    named = dict(layout)
    if not named.get(b"IDAT") or b"acTL" in named or image.frames:
        return None
    layout = [chunk for chunk in layout if chunk.kind != b"iDOT"]  # It holds offsets.

    def with_palette(palette: np.ndarray) -> list[Chunk]:
        return [Chunk(kind, palette.tobytes() if kind == b"PLTE" else body) for kind, body in layout]

    if _Header.parse(named[b"IHDR"]).kind == _PALETTE:
        old = np.frombuffer(named[b"PLTE"], np.uint8).reshape(-1, 3)
        indices = _decoded(with_palette(np.arange(len(old), dtype=np.uint8).repeat(3)))[..., 0]
        if (palette := palette_for(indices, image.pixels, old)) is None:
            return None
        layout = with_palette(palette)
    return layout if np.array_equal(_decoded(layout), join_channels(image)) else None


def _decoded(layout: list[Chunk]) -> np.ndarray:
    return imagecodecs.png_decode(b"".join(chunks.pieces(layout)))


def _with_new_data(old: list[Chunk], image: Image, left_out: list[str]) -> list[Chunk]:
    header, *body = encoding.encode(image)
    ancillary = [chunk for chunk in old if chunk.kind in _ANCILLARY]
    kept = [chunk for chunk in ancillary if _still_holds(chunk, _Header.parse(old[0].body), _Header.parse(header.body))]
    left_out += [_ANCILLARY[chunk.kind] for chunk in ancillary if chunk not in kept]
    return [header, *kept, *body]


def _still_holds(chunk: Chunk, old: _Header, new: _Header) -> bool:
    if chunk.kind == b"hIST" or old.bits != new.bits:
        return False
    gained_alpha = (old.kind, new.kind) in ((_GREY, _GREY_ALPHA), (_RGB, _RGBA))
    return old.kind == new.kind or (gained_alpha and chunk.kind == b"bKGD")

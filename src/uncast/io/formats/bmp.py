"""BMP. Pillow decodes it. A file with a palette gets a new palette, and any other is written with 24 or 32 bits."""

import io
import struct
from dataclasses import dataclass
from typing import IO

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from uncast.core.image import Image, Metadata, split_channels
from uncast.errors import UncastError
from uncast.io import palettes
from uncast.io.containers.directories import Directory
from uncast.io.conversion import at_depth
from uncast.io.formats import pillow
from uncast.io.formats.assembly import assembled
from uncast.io.limits import check_claim, check_size
from uncast.io.metadata import exif
from uncast.io.metadata.outgoing import outgoing

_FILE = struct.Struct("<2sI4xI")
"""The mark, the file's size, and where the pixels start."""
_INFO = struct.Struct("<IiiHHIIii8x")
"""Its own size, the width, height, planes, bits, compression, bytes of pixels, and pixels a metre each way."""
_VERSION_5 = struct.Struct("<4I4s48xIII4x")
"""What follows `_INFO`: four masks, the kind of colour space, the intent, and the profile's offset and size."""
_COLOUR_SPACE = struct.Struct("<16x4s48s")
"""The start of that, which is all that version 4 has: the kind of colour space, and its primaries and gammas."""
_CORE_SIZE = 12
_PLAIN, _MASKED, _FOR_PHOTOS = 0, 3, 4
_EMBEDDED, _SRGB, _LINKED, _CALIBRATED = b"DEBM", b"BGRs", b"KNIL", bytes(4)
_INCH = 0.0254


@dataclass(frozen=True)
class Native:
    stored: Metadata
    data: bytes
    """The whole file if it has a palette."""


def read(file: IO[bytes]) -> Image:
    data = file.read()
    with BmpImageFile(io.BytesIO(data)) as picture:
        check_size(*picture.size)
        if picture.tile[0].codec_name == "raw":
            check_claim(*picture.size, picture.width * picture.height / 8, len(data))
        dpi = picture.info.get("dpi", (0, 0))
        has_palette, samples = picture.mode in ("P", "L", "1"), pillow.samples_of(picture)
    dpi = (round(dpi[0], 2), round(dpi[1], 2)) if min(dpi) > 0 else None
    stored = Metadata("bmp", icc=_profile(data), dpi=dpi, lost=_unread_colours(data))
    native = Native(stored, data if has_palette else b"")
    return assembled([samples], stored, native, **exif.colour(stored.icc, Directory("<")))


def _header_size(data: bytes) -> int:
    return int.from_bytes(data[_FILE.size : _FILE.size + 4], "little")


def _profile(data: bytes) -> bytes:
    if _header_size(data) < _INFO.size + _VERSION_5.size:
        return b""
    *_masks, kind, _intent, at, size = _VERSION_5.unpack_from(data, _FILE.size + _INFO.size)
    if kind == _EMBEDDED and _FILE.size + at + size > len(data):
        raise UncastError("the BMP data is cut off")
    return data[_FILE.size + at : _FILE.size + at + size] if kind == _EMBEDDED else b""


def _unread_colours(data: bytes) -> tuple[str, ...]:
    if _header_size(data) < _INFO.size + _COLOUR_SPACE.size:
        return ()
    kind, primaries = _COLOUR_SPACE.unpack_from(data, _FILE.size + _INFO.size)
    if kind == _LINKED:
        return ("the link to a colour profile (the picture is read as sRGB)",)
    return ("the calibrated primaries (the picture is read as sRGB)",) if kind == _CALIBRATED and any(primaries) else ()


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    image = at_depth(image, 8)
    file.writelines(_with_new_palette(image) or _with_new_pixels(image))
    return []


def _with_new_palette(image: Image) -> list[bytes] | None:
    native, metadata = image.metadata.native, image.metadata
    if not isinstance(native, Native) or not native.data or image.alpha is not None:
        return None
    with BmpImageFile(io.BytesIO(native.data)) as picture:
        old, palette = split_channels(pillow.samples_of(picture))[0], bytes(picture.getpalette() or ())
    if old.shape != image.pixels.shape or (metadata.icc, metadata.dpi) != (native.stored.icc, native.stored.dpi):
        return None
    if np.array_equal(old, image.pixels):
        return [native.data]
    if not palette or not (new := palettes.recoloured([palette], [(old.reshape(-1, 3), image.pixels.reshape(-1, 3))])):
        return None
    data, size = np.frombuffer(native.data, np.uint8).copy(), _header_size(native.data)
    colours = np.frombuffer(new[0], np.uint8).reshape(-1, 3)
    entry_size = 3 if size == _CORE_SIZE else 4
    data[_FILE.size + size :][: len(colours) * entry_size].reshape(-1, entry_size)[:, :3] = colours[:, ::-1]
    return [data.tobytes()]


def _with_new_pixels(image: Image) -> list[bytes]:
    (height, width), metadata = image.pixels.shape[:2], outgoing(image)
    samples = image.pixels[..., ::-1] if image.alpha is None else np.dstack([image.pixels[..., ::-1], image.alpha])
    rows = samples[::-1].reshape(height, -1)
    pixels = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    is_masked, icc = image.alpha is not None, metadata.icc
    size = _INFO.size + (_VERSION_5.size if is_masked or icc else 0)
    per_metre = [min(round(value / _INCH), 2**31 - 1) for value in metadata.dpi or (0, 0)]
    bits, compression = (32, _MASKED) if is_masked else (24, _PLAIN)
    header = _INFO.pack(size, width, height, 1, bits, compression, len(pixels), *per_metre)
    if size > _INFO.size:
        masks = (0xFF0000, 0xFF00, 0xFF, 0xFF000000) if is_masked else (0, 0, 0, 0)
        profile = (size + len(pixels), len(icc)) if icc else (0, 0)
        header += _VERSION_5.pack(*masks, _EMBEDDED if icc else _SRGB, _FOR_PHOTOS, *profile)
    start = _FILE.size + size
    return [_FILE.pack(b"BM", start + len(pixels) + len(icc), start), header, pixels, icc]

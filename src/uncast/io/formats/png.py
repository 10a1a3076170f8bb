"""PNG at any depth. Chunks that do not describe the pixels' layout are copied."""

import io
import re
import struct
import zlib
from dataclasses import dataclass, replace
from typing import IO, Any

import imagecodecs
import numpy as np

from uncast.colour import spaces
from uncast.core.image import TABLE_TYPES, Image, Metadata, join_channels, split_channels
from uncast.errors import UncastError
from uncast.io.containers import directories
from uncast.io.conversion import at_depth, depth, palette_for
from uncast.io.formats import pillow
from uncast.io.limits import check_size
from uncast.io.metadata import exif, photoshop, profiles, thumbnails

SIGNATURE = b"\x89PNG\r\n\x1a\n"
XMP = b"XML:com.adobe.xmp\0"
Chunk = tuple[bytes, Any]
_LAYOUT = (b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"bKGD", b"sBIT", b"hIST", b"iDOT", b"acTL", b"fcTL", b"fdAT")


@dataclass(frozen=True)
class Native:
    chunks: list[Chunk]
    """All of them for a grey or palette file, which may need no new pixel data; otherwise those besides the data."""


def _chunks(data: bytes) -> list[Chunk]:
    chunks: list[Chunk] = []
    view, at = memoryview(data), 8
    while not chunks or chunks[-1][0] != b"IEND":
        size, kind = int.from_bytes(view[at : at + 4]), data[at + 4 : at + 8]
        if at + size + 12 > len(data):
            raise UncastError("the PNG data is cut off")
        body = view[at + 8 : at + 8 + size]
        chunks.append((kind, body if kind == b"IDAT" else bytes(body)))
        at += size + 12
    return chunks


def _pieces(chunks: list[Chunk]) -> list[bytes]:
    pieces = [SIGNATURE]
    for kind, body in chunks:
        pieces += [len(body).to_bytes(4), kind, body, zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)]
    return pieces


def _inflated(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, 1 << 26)


def _text(chunks: list[Chunk], keyword: bytes) -> bytes:
    for kind, body in chunks:
        if kind in (b"tEXt", b"zTXt", b"iTXt") and body.startswith(keyword):
            rest = body[len(keyword) :]
            packed = kind == b"zTXt" or (kind == b"iTXt" and rest[0])
            text = rest if kind == b"tEXt" else rest[1:] if kind == b"zTXt" else rest[2:].split(b"\0", 2)[2]
            return _inflated(text) if packed else text
    return b""


def _raw_profile(chunks: list[Chunk], name: bytes) -> bytes:
    """A block stored as ImageMagick and ExifTool store it: a name, a length, and hexadecimal digits."""
    digits = b"".join(_text(chunks, b"Raw profile type " + name + b"\0").split()[2:])
    return bytes.fromhex(b"".join(re.findall(rb"[0-9a-fA-F]{2}", digits)).decode())


def _colour(named: dict[bytes, Any], icc: bytes, first: directories.Directory) -> dict[str, Any]:
    """In the order of precedence that the PNG specification gives (third edition, 4.3)."""
    if b"cICP" in named:
        return profiles.from_code_points(*named[b"cICP"][:2])
    if icc or not named.keys() & {b"sRGB", b"gAMA", b"cHRM"}:
        return exif.colour(icc, first)
    if b"sRGB" in named:
        return {}
    gamma = 1e5 / (int.from_bytes(named.get(b"gAMA", b"")) or 45455)
    primaries = np.frombuffer(named[b"cHRM"], ">u4")[2:] / 1e5 if b"cHRM" in named else np.array(spaces.BT709)
    matrix = spaces.to_srgb(tuple(primaries.tolist()))
    # Programs write a gamma of 1/2.2 to mean sRGB.
    means_srgb = abs(gamma - 2.2) < 0.03 and np.allclose(matrix, spaces.IDENTITY, atol=2e-3)
    return profiles.described(spaces.SRGB if means_srgb else spaces.Gamma(gamma), matrix)


def read(file: IO[bytes]) -> Image:
    check_size(*struct.unpack(">II", file.read(24).ljust(24, b"\0")[16:]))
    file.seek(0)
    data = file.read()
    chunks = _chunks(data)
    named = dict(chunks)
    bits, kind = named[b"IHDR"][8:10]
    icc = _inflated(named[b"iCCP"].split(b"\0", 1)[1][1:]) if b"iCCP" in named else b""
    tiff = named.get(b"eXIf") or _raw_profile(chunks, b"exif") or _raw_profile(chunks, b"APP1")
    tiff, iptc = tiff.removeprefix(exif.PREFIX), _raw_profile(chunks, b"iptc")
    first = directories.parse(tiff)
    texts = [body for name, body in chunks if name[1:] == b"TXt" or name == b"tEXt"]
    metadata = Metadata(
        "png",
        exif.orientation(first),
        tiff,
        icc,
        _text(chunks, XMP) or _raw_profile(chunks, b"xmp"),
        photoshop.iptc_in(iptc) or iptc,
        Native([chunk for chunk in chunks if kind in (0, 3, 4) or chunk[0] not in (b"IDAT", b"fdAT")]),
        ("text chunks",) if any(not text.startswith((XMP, b"Raw profile type")) for text in texts) else (),
    )
    fields = _colour(named, icc, first)
    if b"acTL" in named:
        if bits > 8:
            raise UncastError("16-bit animated PNG is not supported")
        animation = pillow.read(io.BytesIO(data), "png", fields)
        return replace(animation, metadata=replace(metadata, timing=animation.metadata.timing))
    pixels, alpha = split_channels(imagecodecs.png_decode(data))
    return Image(pixels, alpha=alpha, metadata=metadata, **fields)


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    native = image.metadata.native
    if (
        isinstance(native, Native) and image.pixels.dtype in TABLE_TYPES
    ):  # Levels that the user stated stay as they were.
        image = replace(image, black=0, white=None)
    image = at_depth(image, 16 if depth(image) > 8 and not image.metadata.timing else 8)
    old = native.chunks if isinstance(native, Native) else _new_chunks(image)
    old = [_refreshed(chunk, image) for chunk in old]
    chunks = None if image.frames else _with_same_data(old, image)
    if chunks is None:
        if image.metadata.timing:
            encoded = pillow.encode(image, "PNG")
        else:
            encoded = imagecodecs.png_encode(np.ascontiguousarray(join_channels(image)), 2, strategy=3, filter=0x80)
        header, *body = _chunks(encoded)
        same_layout = dict(old).get(b"IHDR", b"")[8:10] == header[1][8:10]
        reusable = (b"bKGD", b"sBIT") if same_layout else ()
        chunks = [header, *(chunk for chunk in old if chunk[0] not in _LAYOUT or chunk[0] in reusable), *body]
    file.writelines(_pieces(chunks))
    return ["further pages"] if image.frames and not image.metadata.timing else []


def _with_same_data(chunks: list[Chunk], image: Image) -> list[Chunk] | None:
    """The source's own chunks, if its pixel data still serves: unchanged grey, or indices into a new palette."""
    named = dict(chunks)
    if b"IDAT" not in named or b"acTL" in named:
        return None
    if named[b"IHDR"][9] == 3:
        ramp = np.arange(len(named[b"PLTE"]) // 3, dtype=np.uint8).repeat(3).tobytes()
        numbered = [(kind, ramp if kind == b"PLTE" else body) for kind, body in chunks]
        indices = imagecodecs.png_decode(b"".join(_pieces(numbered)))[..., 0]
        palette = palette_for(indices, image.pixels, np.frombuffer(named[b"PLTE"], np.uint8).reshape(-1, 3))
        if palette is None:
            return None
        chunks = [(kind, palette.tobytes() if kind == b"PLTE" else body) for kind, body in chunks]
    return chunks if np.array_equal(imagecodecs.png_decode(b"".join(_pieces(chunks))), join_channels(image)) else None


def _profile_chunk(name: bytes, data: bytes) -> Chunk:
    text = b"\n%s\n%8d\n%s\n" % (name, len(data), data.hex("\n", -36).encode())
    return b"zTXt", b"Raw profile type " + name + b"\0\0" + zlib.compress(text)


def _refreshed(chunk: Chunk, image: Image) -> Chunk:
    kind, body = chunk
    if kind == b"eXIf":
        return kind, exif.refreshed(image)
    if kind in (b"tEXt", b"zTXt") and body.startswith(b"Raw profile type "):
        name = body[17:].partition(b"\0")[0]
        stored = _raw_profile([chunk], name)
        if (redrawn := thumbnails.refreshed(stored, image)) != stored:
            return _profile_chunk(name, redrawn)
    return (kind, thumbnails.stripped(body)) if kind == b"iTXt" and body.startswith(XMP + b"\0") else chunk


def _new_chunks(image: Image) -> list[Chunk]:
    """Chunks for metadata that came from another format."""
    metadata, icc = image.metadata, profiles.icc_for(image)
    candidates = [
        (icc, (b"iCCP", b"ICC profile\0\0" + zlib.compress(icc))),
        (metadata.exif or metadata.orientation != 1, (b"eXIf", b"")),
        (metadata.xmp, (b"iTXt", XMP + bytes(4) + metadata.xmp)),
        (metadata.iptc, _profile_chunk(b"iptc", photoshop.holding(metadata.iptc))),
    ]
    return [chunk for present, chunk in candidates if present]

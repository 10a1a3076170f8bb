"""The chunks of a PNG that are about the picture."""

import struct
import zlib

from uncast.core.image import Image, Metadata
from uncast.io.containers import directories
from uncast.io.containers.chunks import Chunk, inflated
from uncast.io.formats.png import colour, texts
from uncast.io.metadata import exif, photoshop, profiles, signatures, thumbnails, xmp
from uncast.io.metadata.outgoing import NOTHING, outgoing

SUGGESTED_PALETTE = "the suggested palette, which no longer holds"
_XMP = b"XML:com.adobe.xmp"
_HOMES = {
    "exif": (b"eXIf", texts.PROFILE + b"exif", texts.PROFILE + b"APP1"),
    "xmp": (_XMP, texts.PROFILE + b"xmp"),
    "iptc": (texts.PROFILE + b"iptc",),
    "icc": colour.CHUNKS,
    "dpi": (b"pHYs",),
    "light_levels": (b"cLLI",),
    "mastering": (b"mDCV",),
}
"""For each field of `Metadata`, the kinds of chunk or the keywords of text that hold it."""
_CARRIED = {home for homes in _HOMES.values() for home in homes}
_STILL_HOLD = {*_CARRIED, *texts.KINDS, b"tIME", b"pCAL", b"sCAL", b"sTER"}
"""Chunks that we know to hold for the new pixels, whatever their names say."""
_METRE, _INCH = 1, 0.0254
_NIT = 10_000


def _home(chunk: Chunk) -> bytes:
    return texts.keyword(chunk) or chunk.kind


def read(found: list[Chunk]) -> tuple[Metadata, list[Chunk]]:
    """What the chunks say, and those of them that may be copied."""
    kept = [chunk for chunk in found if _may_be_copied(chunk)]
    named = {_home(chunk): chunk for chunk in reversed(kept)}

    def body(kind: bytes) -> bytes:
        return named[kind].body if kind in named else b""

    def profile(name: bytes) -> bytes:
        return texts.profile(named[texts.PROFILE + name]) if texts.PROFILE + name in named else b""

    tiff = (body(b"eXIf") or profile(b"exif") or profile(b"APP1")).removeprefix(exif.PREFIX)
    packet, resources = texts.text(named[_XMP]) if _XMP in named else profile(b"xmp"), profile(b"iptc")
    lost = [_name(chunk) for chunk in found if not _may_be_copied(chunk)]
    others = [chunk for chunk in kept if _home(chunk) not in _CARRIED]
    metadata = Metadata(
        "png",
        exif.orientation(directories.parse(tiff)),
        tiff,
        inflated(body(b"iCCP").partition(b"\0")[2][1:]),
        packet,
        photoshop.iptc_in(resources) if resources.startswith(b"8BIM") else resources,
        bound=tuple(dict.fromkeys("text chunks" if each.kind in texts.KINDS else _name(each) for each in others)),
        lost=tuple(dict.fromkeys([*lost, *signatures.lost(xmp.is_signed(packet))])),
        dpi=_dpi(body(b"pHYs")),
        light_levels=_light_levels(body(b"cLLI")),
        mastering=_green_first(body(b"mDCV")),
    )
    return metadata, kept


def _may_be_copied(chunk: Chunk) -> bool:
    return chunk.kind in _STILL_HOLD or (chunk.is_safe_to_copy and chunk.kind != signatures.PNG_CHUNK)


def _name(chunk: Chunk) -> str:
    known = {signatures.PNG_CHUNK: signatures.LOST, b"sPLT": SUGGESTED_PALETTE}
    reason = "" if _may_be_copied(chunk) else ", which is marked as unsafe to copy"
    return known.get(chunk.kind, f"the {chunk.kind.decode()} chunk{reason}")


def _dpi(body: bytes) -> tuple[float, float] | None:
    across, down, unit = struct.unpack_from(">IIB", body.ljust(9, b"\0"))
    return (round(across * _INCH, 2), round(down * _INCH, 2)) if unit == _METRE and across and down else None


def _light_levels(body: bytes) -> tuple[float, float] | None:
    return (int.from_bytes(body[:4]) / _NIT, int.from_bytes(body[4:8]) / _NIT) if body else None


def _green_first(display: bytes) -> bytes:
    """PNG lists a mastering display's primaries from red, and HEIF from green."""
    return display[4:12] + display[:4] + display[12:]


def _red_first(display: bytes) -> bytes:
    return display[8:12] + display[:8] + display[12:]


def rewritten(found: list[Chunk], stored: Metadata, image: Image) -> list[Chunk]:
    """The chunks to write with `image`, given its source's and what those said."""
    new = outgoing(image, stored)
    found = [_refreshed(chunk, image) for chunk in found]
    for field, homes in _HOMES.items():
        if stored is NOTHING or getattr(new, field) != getattr(stored, field):
            found = [*(chunk for chunk in found if _home(chunk) not in homes), *_chunks_for(field, new, image)]
    return found


def _refreshed(chunk: Chunk, image: Image) -> Chunk:
    """Photoshop's resources may hold a thumbnail."""
    keyword = texts.keyword(chunk)
    if keyword not in (texts.PROFILE + b"iptc", texts.PROFILE + b"8bim"):
        return chunk
    name, old = keyword.removeprefix(texts.PROFILE), texts.profile(chunk)
    return chunk if (new := thumbnails.all_redrawn(old, image)) == old else texts.holding(name, new)


def _chunks_for(field: str, metadata: Metadata, image: Image) -> list[Chunk]:
    match field, getattr(metadata, field):
        case "icc", profile:
            found = [Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(profile))] if profile else []
            if image.space.curve in profiles.HDR_TRANSFERS:
                as_rgb, full_range = 0, 1
                found.append(Chunk(b"cICP", bytes([*profiles.code_points(image), as_rgb, full_range])))
            return found
        case _, b"" | None:
            return []
        case "exif", tiff:
            return [Chunk(b"eXIf", tiff)]
        case "xmp", packet:
            return [texts.plain(_XMP, packet)]
        case "iptc", iptc:
            return [texts.holding(b"iptc", photoshop.with_iptc(b"", iptc))]
        case "dpi", dpi:
            return [Chunk(b"pHYs", struct.pack(">IIB", *(min(round(each / _INCH), 2**31 - 1) for each in dpi), _METRE))]
        case "light_levels", levels:
            return [Chunk(b"cLLI", struct.pack(">II", *(round(level * _NIT) for level in levels)))]
        case _:
            return [Chunk(b"mDCV", _red_first(metadata.mastering))]

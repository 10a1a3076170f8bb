"""The metadata segments of a JPEG."""

import struct
from collections.abc import Callable

from uncast.core.image import Image, Metadata
from uncast.io.containers import directories
from uncast.io.containers.directories import Directory
from uncast.io.containers.segments import APP0, APP1, APP2, APP11, APP13, APP14, COMMENT, LONGEST, Segment
from uncast.io.formats.jpeg import packets, previews
from uncast.io.metadata import exif, photoshop, signatures, thumbnails, xmp
from uncast.io.metadata.outgoing import outgoing

JFIF, ICC, ADOBE, JUMBF = b"JFIF\0", b"ICC_PROFILE\0", b"Adobe", b"JP"
_PLAIN_JFIF = JFIF + b"\1\1\0\0\1\0\1\0\0"
_DENSITY, _COLOUR_TRANSFORM = slice(7, 12), slice(11, 12)
_JUMBF_INSTANCE = slice(2, 4)
_UNDERSTOOD = (b"JFIF", b"JFXX", exif.PREFIX, packets.MAIN, packets.EXTENSION, ICC, b"MPF\0", photoshop.PREFIX, ADOBE)


def _bodies(found: list[Segment], marker: int, prefix: bytes) -> list[bytes]:
    return [segment.body[len(prefix) :] for segment in found if segment.has(marker, prefix)]


def exif_in(found: list[Segment]) -> bytes:
    return next(iter(_bodies(found, APP1, exif.PREFIX)), b"")


def read(found: list[Segment], first: Directory) -> Metadata:
    """`first` is the first directory of the EXIF."""
    packet, resources = packets.main(found), b"".join(_bodies(found, APP13, photoshop.PREFIX))
    unsigned = _unsigned(found)
    present = {
        "extended XMP": any(segment.has(APP1, packets.EXTENSION) for segment in found),
        "comments": any(segment.marker == COMMENT for segment in found),
        "the maker's own JPEG segments": any(map(_is_private, unsigned)),
    }
    return Metadata(
        "jpeg",
        exif.orientation(first),
        exif_in(found),
        b"".join(part[2:] for part in sorted(_bodies(found, APP2, ICC))),  # Each starts with its number and the count.
        packet,
        photoshop.iptc_in(resources),
        bound=(*(name for name, there in present.items() if there), *photoshop.bound(resources)),
        lost=signatures.lost(len(unsigned) < len(found) or xmp.is_signed(packet)),
        dpi=exif.dpi(first) or _dpi(found),
    )


def _is_private(segment: Segment) -> bool:
    return segment.marker != COMMENT and not segment.body.startswith(_UNDERSTOOD)


def _dpi(found: list[Segment]) -> tuple[float, float] | None:
    jfif = next((segment.body for segment in found if segment.has(APP0, JFIF)), b"")
    unit, across, down = struct.unpack(">BHH", jfif[_DENSITY].ljust(5, b"\0"))
    scale = {1: 1.0, 2: 2.54}.get(unit, 0)
    return (across * scale, down * scale) if scale and across and down else None


def _unsigned(found: list[Segment]) -> list[Segment]:
    """Without a C2PA signature, whose segments all bear the instance number of the first."""
    boxes = [segment for segment in found if segment.has(APP11, JUMBF)]
    signed = {segment.body[_JUMBF_INSTANCE] for segment in boxes if signatures.is_jumbf(segment.body)}
    return [each for each in found if not (each.has(APP11, JUMBF) and each.body[_JUMBF_INSTANCE] in signed)]


def rewritten(found: list[Segment], stored: Metadata, image: Image, left_out: list[str]) -> list[Segment]:
    """The segments to write with `image`, given its source's and what those said."""
    new = outgoing(image, stored)
    found = previews.refreshed([_retagged(segment, image) for segment in _unsigned(found)], _is_private, image)
    # Each of these puts a new kind of segment first, so they are in the reverse of the file's order.
    found = _with_resources(found, new.iptc, image)
    if new.icc != stored.icc:
        parts = _split(new.icc, LONGEST - len(ICC) - 2)
        numbered = [Segment(APP2, ICC + bytes([number, len(parts)]) + part) for number, part in enumerate(parts, 1)]
        found = _replaced(found, lambda segment: segment.has(APP2, ICC), numbered)
    if (packet := packets.rewritten(found, new.xmp, image)) is not None:
        found = _replaced(found, packets.is_xmp, packet)
    if new.exif != stored.exif:
        fits = len(exif.PREFIX + new.exif) <= LONGEST
        left_out += [] if fits else ["EXIF (over 64 kB)"]
        tiff = new.exif if fits else exif.turned(b"", new.orientation)
        found = _replaced(found, _is_exif, [Segment(APP1, exif.PREFIX + tiff)] if tiff else [])
    if not found or (new.dpi != stored.dpi and new.dpi != exif.dpi(directories.parse(new.exif))):
        found = [_jfif(new.dpi), *(segment for segment in found if not segment.has(APP0, JFIF))]
    return found


def _is_exif(segment: Segment) -> bool:
    return segment.has(APP1, exif.PREFIX)


def _split(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def _replaced(found: list[Segment], is_old: Callable[[Segment], bool], new: list[Segment]) -> list[Segment]:
    """`new` goes where the old segments began, or else as early as it may: JFIF and EXIF come first."""
    at = next((index for index, segment in enumerate(found) if is_old(segment)), None)
    if at is None:
        at = next((index for index, each in enumerate(found) if each.marker != APP0 and not _is_exif(each)), len(found))
    return [*found[:at], *new, *(segment for segment in found[at:] if not is_old(segment))]


def _with_resources(found: list[Segment], iptc: bytes, image: Image) -> list[Segment]:
    old = b"".join(_bodies(found, APP13, photoshop.PREFIX))
    if (new := thumbnails.all_redrawn(photoshop.with_iptc(old, iptc), image)) == old:
        return found
    parts = [Segment(APP13, photoshop.PREFIX + part) for part in _split(new, LONGEST - len(photoshop.PREFIX))]
    return _replaced(found, lambda segment: segment.has(APP13, photoshop.PREFIX), parts)


def _retagged(segment: Segment, image: Image) -> Segment:
    body = bytearray(segment.body)
    if segment.has(APP14, ADOBE) and not image.is_grey:
        body[_COLOUR_TRANSFORM] = b"\1"  # What we write is always YCbCr.
    elif segment.has(APP0, JFIF) and len(body) > len(_PLAIN_JFIF):
        width, height = body[_DENSITY.stop : len(_PLAIN_JFIF)]
        body[len(_PLAIN_JFIF) :] = thumbnails.drawn(image, width, height).tobytes() if width and height else b""
    else:
        return segment
    return segment._replace(body=bytes(body))


def _jfif(dpi: tuple[float, float] | None) -> Segment:
    body = bytearray(_PLAIN_JFIF)
    if dpi:
        body[_DENSITY] = struct.pack(">BHH", 1, *(min(max(round(value), 1), 0xFFFF) for value in dpi))
    return Segment(APP0, bytes(body))

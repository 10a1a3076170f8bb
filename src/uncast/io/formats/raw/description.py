"""What a RAW file says about its photo: camera, lens, exposure, time, place, rating, keywords and rights."""

import re
import struct
from contextlib import suppress
from fractions import Fraction
from typing import Any
from xml.parsers.expat import ExpatError

from uncast.core.image import Metadata
from uncast.io.containers import directories, tags
from uncast.io.containers.directories import ASCII, RATIONAL, Directory, Tag
from uncast.io.formats.raw import opcodes
from uncast.io.formats.raw.dng import Code, Dng
from uncast.io.metadata import exif, photoshop, signatures
from uncast.io.metadata.sidecar.packet import CAMERA_RAW, Packet

_HEAD = 1 << 21
"""The formats that are not TIFF keep their descriptions within this many bytes of the start."""
_ABOUT_THE_RAW = {
    "http://ns.adobe.com/tiff/1.0/": ("Orientation", "ImageWidth", "ImageLength"),
    "http://ns.adobe.com/exif/1.0/": ("PixelXDimension", "PixelYDimension"),
    "http://purl.org/dc/elements/1.1/": ("format",),
}
"""XMP properties that would be false of the developed photo."""
_SRGB = 1


def first_directory(data: bytes) -> Directory:
    """The tags of the file's first page with its EXIF, from wherever this format keeps them."""
    is_tiff = data[:2] in (b"II", b"MM") and not _is_crw(data)
    first = directories.parse(data) if is_tiff else Directory("<")
    if first.children or Code.DNG_VERSION in first.tags:
        return first
    head = data[:_HEAD]
    if (at := head.find(b"CMT1")) > 0:  # CR3 has a box for each directory.
        first = directories.parse(head[at + 4 :])
        boxes = {tags.EXIF: head.find(b"CMT2"), tags.GPS: head.find(b"CMT4")}
        first.children = {code: directories.parse(head[at + 4 :]) for code, at in boxes.items() if at > 0}
    elif (at := head.find(exif.PREFIX)) > 0:  # In the embedded preview.
        first = directories.parse(head[at + len(exif.PREFIX) :])
    return first


def metadata(raw: Any, data: bytes, first: Directory, dng: Dng | None) -> Metadata:
    xmp, lost = _xmp(data, first)
    if not dng or tags.MAKER_NOTE in first.child(tags.EXIF).tags:
        lost.append("the maker notes")
    if dng:
        lost += dng.lost
        for code in (Code.OPCODE_LIST_1, Code.OPCODE_LIST_2, Code.OPCODE_LIST_3):
            lost += opcodes.skipped(dng.sensor.value(code))
    lost += signatures.lost(tags.C2PA in first.tags or signatures.is_in_head(data))
    iptc = first.value(tags.IPTC) or photoshop.iptc_in(first.value(tags.PHOTOSHOP_RESOURCES))
    return Metadata("raw", exif=_exif(raw, data, first), xmp=xmp, iptc=iptc, lost=tuple(dict.fromkeys(lost)))


def _is_crw(data: bytes) -> bool:
    return data[6:10] == b"HEAP"


def _xmp(data: bytes, first: Directory) -> tuple[bytes, list[str]]:
    """The packet, and the names of what it no longer holds."""
    xmp = first.value(tags.XMP)
    start = data.find(b"<x:xmpmeta", 0, _HEAD)
    if not xmp and start >= 0 and (end := data.find(closing := b"</x:xmpmeta>", start)) >= 0:
        xmp = data[start : end + len(closing)]
    if not xmp.strip(b"\0 "):
        return b"", []
    try:
        packet = Packet(xmp.rstrip(b"\0"))
    except ExpatError, IndexError:
        return xmp, []
    for namespace, names in _ABOUT_THE_RAW.items():
        packet.remove(namespace, *names)
    # An editor would apply these a second time, as if the developed photo were the RAW.
    settings = packet.names(CAMERA_RAW)
    packet.remove(CAMERA_RAW, *settings)
    return packet.as_bytes(), ["Camera Raw's develop settings"] if settings else []


def _exif(raw: Any, data: bytes, first: Directory) -> bytes:
    main = exif.descriptive(first)
    main.tags.pop(tags.ORIENTATION, None)  # The pixels are upright.
    outdated = (tags.MAKER_NOTE, tags.PIXEL_WIDTH, tags.PIXEL_HEIGHT, tags.CFA_PATTERN)
    details = Directory(
        main.order, {code: tag for code, tag in first.child(tags.EXIF).tags.items() if code not in outdated}
    )
    details.set_number(tags.COLOUR_SPACE, _SRGB)
    main.children = first.children | {tags.EXIF: details}
    _fill_in(main, details, raw)
    if _is_crw(data) and (camera := re.search(rb"(Canon)\0(Canon [ -~]+)\0", data[-65536:])):
        _offer_text(main, tags.MAKE, camera[1].decode())
        _offer_text(main, tags.MODEL, camera[2].decode())
    return directories.as_exif(main)


def _fill_in(main: Directory, details: Directory, raw: Any) -> None:
    """Add what LibRaw found in the maker's own records, where EXIF does not say it."""
    shot = raw.other
    ratios = {
        tags.EXPOSURE_TIME: shot.shutter_speed,
        tags.F_NUMBER: shot.aperture,
        tags.FOCAL_LENGTH: shot.focal_length,
    }
    for code, value in ratios.items():
        if 0 < value < 1e5:
            ratio = Fraction(value).limit_denominator(32000).as_integer_ratio()
            details.tags.setdefault(code, Tag(RATIONAL, struct.pack(f"{main.order}II", *ratio)))
    if tags.ISO not in details.tags and 0 < shot.iso_speed < 65536:
        details.set_number(tags.ISO, round(shot.iso_speed))
    _offer_text(main, tags.ARTIST, shot.artist)
    _offer_text(details, tags.LENS_MODEL, raw.lens.model)
    with suppress(AttributeError):  # A file without a time.
        if shot.timestamp.year > 1970:
            _offer_text(details, tags.TIME_TAKEN, shot.timestamp.strftime("%Y:%m:%d %H:%M:%S"))


def _offer_text(directory: Directory, code: int, text: str) -> None:
    if text:
        directory.tags.setdefault(code, Tag(ASCII, text.encode() + b"\0"))

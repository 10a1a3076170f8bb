"""The few things that uncast reads from, or changes in, EXIF."""

import struct
from typing import Any

from uncast.core.image import Image
from uncast.io.containers import directories
from uncast.io.containers.directories import EXIF, INTEROP, ORIENTATION, Directory
from uncast.io.metadata import profiles, thumbnails

PREFIX = b"Exif\0\0"
DESCRIPTIVE = {
    0x10E,
    0x10F,
    0x110,
    ORIENTATION,
    0x11A,
    0x11B,
    0x128,
    0x131,
    0x132,
    0x13B,
    0x13C,
    0x4746,
    0x4749,
    0x8298,
}
DESCRIPTIVE |= set(range(0x9C9B, 0x9CA0))
"""Tags of the first directory that describe the photo rather than how its pixels are stored."""


def orientation(directory: Directory) -> int:
    value = directory.number(ORIENTATION, 1)
    return value if 1 <= value <= 8 else 1


def colour(icc: bytes, directory: Directory) -> dict[str, Any]:
    """`Image` fields from a profile or, without one, from the mark that cameras set for Adobe RGB (DCF 2.0)."""
    if icc:
        return profiles.from_icc(icc)
    details = directory.child(EXIF)
    is_adobe = details.child(INTEROP).value(1).startswith(b"R03") or details.number(0xA001) == 2
    return profiles.ADOBE_RGB if is_adobe else {}


def descriptive(directory: Directory) -> Directory:
    tags = {code: tag for code, tag in directory.tags.items() if code in DESCRIPTIVE}
    return Directory(directory.order, tags, directory.children)


def refreshed(image: Image, turn: int | None = None) -> bytes:
    """The image's EXIF with its orientation (or `turn`) and new thumbnails. Nothing moves, so maker notes survive."""
    turn = turn or image.metadata.orientation
    data = bytearray(thumbnails.refreshed(image.metadata.exif, image))
    first = directories.parse(data)
    if orientation(first) != turn:
        tag = first.tags.get(ORIENTATION)
        if not tag or tag.kind != directories.SHORT:
            first.set_number(ORIENTATION, turn)
            return directories.as_exif(first)
        struct.pack_into(f"{first.order}H", data, tag.offset, turn)
    if first.following:  # Old cameras store the thumbnail as bare pixels. Unlink it.
        second = directories.parse(data, first.following)
        if 0x111 in second.tags and second.number(0x103) == 1:
            at = struct.unpack_from(f"{first.order}I", data, 4)[0]
            link = at + 2 + 12 * struct.unpack_from(f"{first.order}H", data, at)[0]
            data[link : link + 4] = bytes(4)
    return bytes(data)

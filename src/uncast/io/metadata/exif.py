"""The few things that uncast reads from, or changes in, EXIF."""

import struct
from collections.abc import Callable
from typing import Any

from uncast.core.image import Image
from uncast.io.containers import directories, tags
from uncast.io.containers.directories import RATIONAL, Directory, Tag
from uncast.io.metadata import profiles, thumbnails

PREFIX = b"Exif\0\0"
RESOLUTION = (tags.X_RESOLUTION, tags.Y_RESOLUTION, tags.RESOLUTION_UNIT)
DESCRIPTIVE = {tags.IMAGE_DESCRIPTION, tags.MAKE, tags.MODEL, tags.ORIENTATION, tags.SOFTWARE, tags.DATE_TIME}
DESCRIPTIVE |= {tags.ARTIST, tags.HOST_COMPUTER, tags.RATING, tags.RATING_PERCENT, tags.COPYRIGHT}
DESCRIPTIVE |= {*RESOLUTION, *tags.WINDOWS_TEXTS}
"""Tags of the first directory that describe the photo rather than how its pixels are stored."""
_ADOBE_RGB, _UNCOMPRESSED = 2, 1
_INCH, _CENTIMETRE = 2, 3


def orientation(directory: Directory) -> int:
    value = directory.number(tags.ORIENTATION, 1)
    return value if 1 <= value <= 8 else 1


def colour(icc: bytes, directory: Directory) -> dict[str, Any]:
    """`Image` fields from a profile or, without one, from the mark that cameras set for Adobe RGB (DCF 2.0)."""
    if icc:
        return profiles.from_icc(icc)
    details = directory.child(tags.EXIF)
    rules = details.child(tags.INTEROP).value(tags.INTEROP_INDEX)
    is_adobe = rules.startswith(b"R03") or details.number(tags.COLOUR_SPACE) == _ADOBE_RGB
    return profiles.ADOBE_RGB if is_adobe else {}


def dpi(directory: Directory) -> tuple[float, float] | None:
    scale = {_INCH: 1.0, _CENTIMETRE: 2.54}.get(directory.number(tags.RESOLUTION_UNIT, _INCH), 0)
    ratios = directory.value(tags.X_RESOLUTION) + directory.value(tags.Y_RESOLUTION)
    if len(ratios) != 16:
        return None
    across, per_across, down, per_down = struct.unpack(f"{directory.order}4I", ratios)
    if 0 in (scale, across, per_across, down, per_down):
        return None
    return scale * across / per_across, scale * down / per_down


def with_dpi(data: bytes, resolution: tuple[float, float]) -> bytes:
    """With this resolution, or one that rounds to it."""
    old = dpi(directories.parse(data))
    if old and max(abs(old[0] - resolution[0]), abs(old[1] - resolution[1])) < 0.5:
        return data
    return _edited(data, lambda first: set_dpi(first, resolution))


def set_dpi(directory: Directory, resolution: tuple[float, float]) -> None:
    for code, value in zip(RESOLUTION, resolution, strict=False):
        hundredths = min(round(value * 100), 2**32 - 1)
        directory.tags[code] = Tag(RATIONAL, struct.pack(f"{directory.order}II", hundredths, 100))
    directory.set_number(tags.RESOLUTION_UNIT, _INCH)


def descriptive(directory: Directory) -> Directory:
    kept = {code: tag for code, tag in directory.tags.items() if code in DESCRIPTIVE}
    return Directory(directory.order, kept, directory.children)


def turned(data: bytes, turn: int) -> bytes:
    """With this orientation."""
    if orientation(directories.parse(data)) == turn:
        return data
    return _edited(data, lambda first: first.set_number(tags.ORIENTATION, turn))


def _edited(data: bytes, edit: Callable[[Directory], None]) -> bytes:
    """With the first directory edited. Where the tags are there already, nothing moves."""
    first = directories.parse(data)
    before = dict(first.tags)
    edit(first)
    for code, tag in first.tags.items():
        old = before.get(code)
        if not old or (old.kind, len(old.value)) != (tag.kind, len(tag.value)):
            return directories.as_exif(first)
        if tag is not old:
            data = _patched(data, old.offset, tag.value)
    return data


def refreshed(data: bytes, image: Image) -> bytes:
    """With its thumbnails drawn from `image`. Nothing moves, so maker notes survive."""
    if not data:
        return data
    data = thumbnails.all_redrawn(data, image)
    first = directories.parse(data)
    second = directories.parse(data, first.following) if first.following else Directory(first.order)
    if tags.STRIP_OFFSETS in second.tags and second.number(tags.COMPRESSION) == _UNCOMPRESSED:
        return _with_bare_thumbnail(data, second, image) or _patched(data, first.link, bytes(4))
    return data


def _with_bare_thumbnail(data: bytes, second: Directory, image: Image) -> bytes:
    """Old cameras store the thumbnail as plain pixels. Nothing if they are not RGB in one run."""
    width, height, at = (second.number(code) for code in (tags.WIDTH, tags.HEIGHT, tags.STRIP_OFFSETS))
    size = sum(second.numbers(tags.STRIP_BYTE_COUNTS))
    if second.number(tags.PHOTOMETRIC) != tags.RGB or not 0 < size == 3 * width * height <= len(data) - at:
        return b""
    return _patched(data, at, thumbnails.drawn(image, width, height).tobytes())


def _patched(data: bytes, at: int, new: bytes) -> bytes:
    return data[:at] + new + data[at + len(new) :]

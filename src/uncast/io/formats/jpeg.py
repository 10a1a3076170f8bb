"""JPEG and MPO. Only the picture is encoded again: every other segment, and whatever follows the end, is copied."""

import struct
import tempfile
from dataclasses import dataclass, replace
from typing import IO, Any

import cv2
import imagecodecs
import numpy as np
import PIL.Image
import PIL.JpegImagePlugin

from uncast.core.image import Image, Metadata, split_channels
from uncast.errors import UncastError
from uncast.io.containers import directories, segments
from uncast.io.containers.segments import APP0, APP1, APP2, APP13, APP14, LONGEST, Segment
from uncast.io.conversion import at_depth, to_pillow
from uncast.io.limits import check_size
from uncast.io.metadata import exif, photoshop, profiles, thumbnails

QUALITY = 95
XMP, ICC, MPF = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0", b"MPF\0"
_PREVIEW, _VIEW = 1, 2  # The classes of picture in a multi-picture file (CIPA DC-007). Gain maps have neither.


@dataclass(frozen=True)
class Native:
    metadata: list[Segment]
    settings: dict[str, Any]
    """What makes Pillow compress as the source was compressed."""
    trailer: bytes
    """Everything after the first picture: more pictures, a gain map, a video."""
    end: int
    """Where the trailer began."""


def read(file: IO[bytes]) -> Image:
    return _decode(file.read())


def _decode(data: bytes, alone: bool = False) -> Image:
    frame = segments.frame(segments.walk(data, header_only=True)[0])
    check_size(frame.width, frame.height)
    if frame.channels == 4:
        raise UncastError("CMYK is not supported; convert it to RGB first")
    if frame.depth != 8:
        raise UncastError(f"{frame.depth}-bit JPEG is not supported")
    found, end = segments.walk(data)
    kept = [segment for segment in found if segment.is_metadata]

    def bodies(marker: int, prefix: bytes) -> list[bytes]:
        return [segment.body[len(prefix) :] for segment in kept if segment.has(marker, prefix)]

    native = Native(kept, _settings(found, frame), b"" if alone else data[end:], end)
    tiff, icc = (bodies(APP1, exif.PREFIX) or [b""])[0], b"".join(part[2:] for part in sorted(bodies(APP2, ICC)))
    first = directories.parse(tiff)
    pictures = _pictures(native)
    present = {
        "extended XMP": bodies(APP1, b"http://ns.adobe.com/xmp/extension/\0"),
        "comments": bodies(segments.COMMENT, b""),
        "the gain map or other attached data": any(kind not in (_PREVIEW, _VIEW) for kind, *_ in pictures)
        or (not pictures and len(native.trailer.strip(b"\0\xff")) > 64),
    }
    metadata = Metadata(
        "jpeg",
        exif.orientation(first),
        tiff,
        icc,
        (bodies(APP1, XMP) or [b""])[0],
        photoshop.iptc_in(b"".join(bodies(APP13, photoshop.PREFIX))),
        native,
        tuple(name for name, there in present.items() if there),
    )
    views = tuple(_decode(native.trailer[start:stop], True) for kind, start, stop, _ in pictures if kind == _VIEW)
    pixels, _ = split_channels(imagecodecs.jpeg8_decode(data))
    return Image(pixels, metadata=metadata, frames=views, **exif.colour(icc, first))


def _settings(found: list[Segment], frame: segments.Frame) -> dict[str, Any]:
    tables = {}
    for body in (segment.body for segment in found if segment.marker == 0xDB):
        while body:
            values = np.frombuffer(body, ">u2" if body[0] >> 4 else "u1", 64, 1)
            tables[body[0] & 15] = values[list(PIL.JpegImagePlugin.zigzag_index)].tolist()
            body = body[1 + values.nbytes :]
    used = [tables[index] for index in frame.components[2::3] if index in tables]
    luma, *chroma = frame.components[1::3]
    ratio = (luma >> 4) // (chroma[0] >> 4 or 1) if chroma else 1, (luma & 15) // (chroma[0] & 15 or 1) if chroma else 1
    # The rare layouts that Pillow cannot write get the nearest one with more colour detail.
    subsampling = 0 if ratio[0] < 2 else 1 if ratio[1] < 2 else 2
    quality = {"qtables": used[:2] if used[1:2] == used[2:] else used} if used else {"quality": 100}
    return {"subsampling": subsampling, "progressive": frame.progressive, **quality}


def _index(metadata: list[Segment]) -> tuple[Segment, directories.Directory] | None:
    """The multi-picture index, if there is one."""
    segment = next((segment for segment in metadata if segment.has(APP2, MPF)), None)
    index = segment and directories.parse(segment.body[4:])
    return (segment, index) if segment and index and 0xB002 in index.tags else None


def _pictures(native: Native) -> list[tuple[int, int, int, int]]:
    """Of each further picture: its class, its start and end in the trailer, and its number in the index."""
    if not (found := _index(native.metadata)):
        return []
    segment, index = found
    entries = index.value(0xB002)
    pictures = []
    for number, (kind, size, at, _) in enumerate(struct.iter_unpack(f"{index.order}4I", entries[: len(entries) & ~15])):
        start = segment.offset + 4 + at - native.end
        if number and start >= 0 and native.trailer[start : start + 3] == segments.START:
            if start + size > len(native.trailer) and not native.trailer.endswith(b"\xff\xd9"):
                raise UncastError("the JPEG data is cut off")
            pictures.append((kind >> 16 & 0xFF, start, start + size, number))
    return sorted(pictures, key=lambda picture: picture[1])


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    left_out = [] if image.alpha is None else ["transparency"]
    image = at_depth(replace(image, alpha=None), 8)
    if max(image.pixels.shape[:2]) > 65500:
        raise UncastError("JPEG holds at most 65500 pixels a side")
    native = image.metadata.native
    if not isinstance(native, Native):
        native = Native(_new_segments(image, left_out), {"quality": QUALITY, "subsampling": 0}, b"", 0)
    settings = native.settings if quality is None else native.settings | {"quality": quality, "qtables": None}
    metadata = [_refreshed(segment, image) for segment in native.metadata]
    start = file.tell()
    # Pillow writes its own start and JFIF segment. Ours go on top of those, once the offsets are known.
    header_size = 2 + sum(len(segment.body) + 4 for segment in metadata)
    if not any(segment.has(APP0, b"JFIF\0") for segment in metadata) and header_size < 20:
        metadata.insert(0, Segment(APP0, b"JFIF\0\1\1\0\0\1\0\1\0\0"))
        header_size += 18
    file.seek(start + header_size - 20)
    file.write(_compressed(image, settings))
    end = file.seek(0, 2) - start
    views = list(image.frames)
    moved, done = {}, 0
    for kind, begin, stop, number in _pictures(native):
        file.write(native.trailer[done:begin])
        at, old, done = file.tell(), native.trailer[begin:stop], stop
        if kind == _VIEW and views:
            write(views.pop(0), file, quality)
        else:
            file.write(thumbnails.redrawn(old, image) if kind == _PREVIEW else old)
        moved[number] = at - start, file.tell() - at
    metadata, rest = _with_private_preview(metadata, native, done, file.tell() - start, image)
    file.write(rest)
    file.seek(start)
    file.write(b"\xff\xd8" + b"".join(map(bytes, _reindexed(metadata, {0: (0, end), **moved}))))
    file.seek(0, 2)
    return left_out + (["further pages or frames"] if views else [])


def _compressed(image: Image, settings: dict[str, Any]) -> bytes:
    height, width = image.pixels.shape[:2]
    if image.is_grey:
        picture = to_pillow(image)
    else:  # Pillow can use four bytes a pixel as they are, and OpenCV makes them faster than it would.
        padded = cv2.cvtColor(image.pixels, cv2.COLOR_RGB2RGBA, np.empty((height, width, 4), np.uint8))
        picture = PIL.Image.frombuffer("RGBX", (width, height), padded, "raw", "RGBX", 0, 1)
    # Pillow lets other threads run only while it writes to a descriptor, but then it does not notice when a full disk
    # takes part of a write. So the end marker is checked.
    with tempfile.TemporaryFile() as buffer:
        picture.save(buffer, "JPEG", **settings)
        buffer.seek(0)
        data = buffer.read()
    if not data.endswith(b"\xff\xd9"):
        raise UncastError("there is no room for it")
    return data


def _refreshed(segment: Segment, image: Image) -> Segment:
    body = segment.body
    if segment.has(APP1, exif.PREFIX) and body[6:] == image.metadata.exif:
        body = exif.PREFIX + exif.refreshed(image)
    elif segment.has(APP1, XMP):
        body = thumbnails.stripped(body)
    elif segment.has(APP0, b"JFIF\0"):
        body = body[:12] + b"\0\0"
    elif segment.has(APP14, b"Adobe") and not image.is_grey:
        body = body[:11] + b"\1"  # The colour transform: what we write is always YCbCr.
    elif segment.marker in (APP0, APP13):
        body = thumbnails.refreshed(body, image)
    return replace(segment, body=body)


def _reindexed(metadata: list[Segment], places: dict[int, tuple[int, int]]) -> list[Segment]:
    """With the multi-picture index set to each picture's new offset and size."""
    if not (found := _index(metadata)):
        return metadata
    segment, index = found
    position = metadata.index(segment)
    base = 2 + sum(len(earlier.body) + 4 for earlier in metadata[:position]) + 8
    body = bytearray(segment.body)
    for number, (at, size) in places.items():
        struct.pack_into(f"{index.order}II", body, 8 + index.tags[0xB002].offset + 16 * number, size, at and at - base)
    return [*metadata[:position], replace(segment, body=bytes(body)), *metadata[position + 1 :]]


def _with_private_preview(
    metadata: list[Segment], native: Native, done: int, new_place: int, image: Image
) -> tuple[list[Segment], bytes]:
    """The rest of the trailer, with a preview that a maker note points to redrawn, and the pointer moved with it."""
    rest = native.trailer[done:]
    start = rest.find(segments.START)
    position = next((i for i, segment in enumerate(metadata) if segment.has(APP1, exif.PREFIX)), None)
    if start < 0 or position is None:
        return metadata, rest
    segment = metadata[position]
    note = directories.parse(segment.body[6:]).child(directories.EXIF).tags.get(directories.MAKER_NOTE)
    old_base = native.metadata[position].offset + 6
    new_base = 12 + sum(len(earlier.body) + 4 for earlier in metadata[:position])
    # Makers count from the file, the EXIF block or the note, in either byte order.
    origins = [(0, 0), (old_base, new_base), (old_base + note.offset, new_base + note.offset)] if note else []
    for old_origin, new_origin in origins:
        for order in "<>":
            pointer = struct.pack(f"{order}I", native.end + done + start - old_origin)
            if note and note.value.count(pointer) == 1:
                at = 6 + note.offset + note.value.index(pointer)
                moved = struct.pack(f"{order}I", new_place + start - new_origin)
                patched = replace(segment, body=segment.body[:at] + moved + segment.body[at + 4 :])
                return [*metadata[:position], patched, *metadata[position + 1 :]], thumbnails.refreshed(rest, image)
    return metadata, rest


def _new_segments(image: Image, left_out: list[str]) -> list[Segment]:
    """Segments for metadata that came from another format."""
    metadata, icc = image.metadata, profiles.icc_for(image)
    blocks = {
        "EXIF": (APP1, exif.PREFIX, exif.refreshed(image)),
        "XMP": (APP1, XMP, metadata.xmp),
        "IPTC": (APP13, photoshop.PREFIX, metadata.iptc and photoshop.holding(metadata.iptc)),
    }
    left_out += [f"{name} (over 64 kB)" for name, (_, prefix, body) in blocks.items() if len(prefix + body) > LONGEST]
    new = [
        Segment(marker, prefix + body)
        for marker, prefix, body in blocks.values()
        if 0 < len(body) <= LONGEST - len(prefix)
    ]
    parts = [icc[at : at + LONGEST - 14] for at in range(0, len(icc), LONGEST - 14)]
    return new + [Segment(APP2, ICC + bytes([n, len(parts)]) + part) for n, part in enumerate(parts, 1)]

"""What follows a JPEG's first picture: further pictures, a gain map, a motion photo's video, a maker's data."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from uncast.core.image import Image
from uncast.errors import UncastError
from uncast.io.containers import directories, segments, tags
from uncast.io.containers.segments import APP1, APP2, Segment, Stream
from uncast.io.metadata import exif, thumbnails, xmp

_MPF = b"MPF\0"
_ENTRY_SIZE = 16
_PREVIEW, _VIEW = 1, 2
"""The classes of picture in a multi-picture file (CIPA DC-007). Gain maps have neither."""


class Picture(NamedTuple):
    start: int
    stop: int
    """In the trailer."""
    kind: int
    number: int
    """In the index."""


def first_stream(data: bytes) -> Stream:
    """Where a phone leaves the end marker out, the picture ends where the maker's data or the video begins."""
    stream = segments.walk(data, 0, _samsung_start(data))
    if not stream.is_closed and (video := data.find(b"ftyp", stream.segments[-1].offset, stream.end + 8)) > 0:
        is_box = data[video - 4 : video - 1] == bytes(3)
        return stream._replace(end=min(stream.end, video - 4)) if is_box else stream
    return stream


def _samsung_start(data: bytes) -> int | None:
    """Samsung's data ends with a directory, whose entries each say how far before it their block lies."""
    if not data.endswith(b"SEFT"):
        return None
    directory = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    entries = data[directory + 12 : -8]
    if directory < 0 or not data.startswith(b"SEFH", directory) or len(entries) % 12:
        return None
    start = directory - max((back for _, back, _ in struct.iter_unpack("<3I", entries)), default=0)
    return start if start > 0 else None


@dataclass(frozen=True)
class Trailer:
    data: bytes = b""
    start: int = 0
    """Where it began in its file."""
    pictures: tuple[Picture, ...] = ()
    """Those that the multi-picture index lists, in order."""
    exif_at: int = 0
    """Where the EXIF lay in that file."""

    @classmethod
    def after(cls, data: bytes, end: int, details: list[Segment]) -> Trailer:
        rest = data[end:]
        exif_at = next((each.offset + len(exif.PREFIX) for each in details if each.has(APP1, exif.PREFIX)), 0)
        return cls(rest, end, _pictures(rest, end, details), exif_at)

    def views(self) -> list[bytes]:
        """The further photos of a stereo pair or a sweep."""
        return [self.data[picture.start : picture.stop] for picture in self.pictures if picture.kind == _VIEW]

    @property
    def bound(self) -> tuple[str, ...]:
        """The names of what another format cannot hold."""
        rest = self.data[self.pictures[-1].stop :] if self.pictures else self.data
        has_video = b"ftyp" in rest
        present = {
            "the gain map or depth map": any(picture.kind not in (_PREVIEW, _VIEW) for picture in self.pictures),
            xmp.MOTION_VIDEO: has_video,
            "the data after the picture": not has_video and len(rest.strip(b"\0\xff")) > 64,
        }
        return tuple(name for name, there in present.items() if there)

    def rewritten(
        self, head: list[Segment], at: int, views: list[bytes], image: Image
    ) -> tuple[list[Segment], list[bytes]]:
        """The new file's segments with their pointers set, and the parts of its trailer, which begins at `at`."""
        parts, places, done, waiting = [], {0: (0, at)}, 0, iter(views)
        for start, stop, kind, number in self.pictures:
            old = self.data[start:stop]
            if kind == _VIEW:
                new = next(waiting, old)
            elif kind == _PREVIEW:
                new = thumbnails.all_redrawn(old, image)
            else:
                new = thumbnails.copies_recoloured(old, image)
            parts += [self.data[done:start], new]
            places[number] = at + start - done, len(new)
            at, done = at + start - done + len(new), stop
        rest = self.data[done:]
        preview = rest.find(segments.START)
        if preview >= 0 and (repointed := self._repointed(head, self.start + done + preview, at + preview)):
            head, rest = repointed, thumbnails.all_redrawn(rest, image)
        else:
            rest = thumbnails.copies_recoloured(rest, image)
        return _reindexed(head, places), [*parts, rest]

    def _repointed(self, head: list[Segment], old_at: int, new_at: int) -> list[Segment] | None:
        """With the maker note's pointer to a preview moved with it. None if it has no such pointer."""
        position = next((index for index, segment in enumerate(head) if segment.has(APP1, exif.PREFIX)), None)
        if position is None:
            return None
        tiff = head[position].body[len(exif.PREFIX) :]
        if not (note := directories.parse(tiff).child(tags.EXIF).tags.get(tags.MAKER_NOTE)):
            return None
        old_base, new_base = self.exif_at, _body_offset(head, position) + len(exif.PREFIX)
        # Makers count from the file, the EXIF block or the note, in either byte order.
        for old_origin, new_origin in (0, 0), (old_base, new_base), (old_base + note.offset, new_base + note.offset):
            for pointer in struct.Struct("<I"), struct.Struct(">I"):
                if old_at > old_origin and note.value.count(old := pointer.pack(old_at - old_origin)) == 1:
                    body = bytearray(head[position].body)
                    pointer.pack_into(body, len(exif.PREFIX) + note.offset + note.value.index(old), new_at - new_origin)
                    return [*head[:position], Segment(APP1, bytes(body)), *head[position + 1 :]]
        return None


def _body_offset(head: list[Segment], position: int) -> int:
    return 2 + segments.size(head[:position]) + 4


def _index(details: list[Segment]) -> tuple[int, directories.Directory] | None:
    """The multi-picture index, if there is one, and which segment it is."""
    for position, segment in enumerate(details):
        if segment.has(APP2, _MPF) and tags.MP_ENTRIES in (index := directories.parse(segment.body[len(_MPF) :])).tags:
            return position, index
    return None


def _pictures(trailer: bytes, trailer_at: int, details: list[Segment]) -> tuple[Picture, ...]:
    if not (found := _index(details)):
        return ()
    position, index = found
    entries, origin = index.value(tags.MP_ENTRIES), details[position].offset + len(_MPF) - trailer_at
    listed = []
    for number in range(1, len(entries) // _ENTRY_SIZE):
        attributes, size, at = struct.unpack_from(f"{index.order}3I", entries, number * _ENTRY_SIZE)
        listed.append(Picture(origin + at, origin + at + size, attributes >> 16 & 0xFF, number))
    pictures: list[Picture] = []
    for picture in sorted(listed):
        is_apart = picture.start >= (pictures[-1].stop if pictures else 0)
        if is_apart and trailer.startswith(segments.START, picture.start):
            if picture.stop > len(trailer) and not trailer.endswith(segments.END):
                raise UncastError("the JPEG data is cut off")
            pictures.append(picture)
    return tuple(pictures)


def _reindexed(head: list[Segment], places: dict[int, tuple[int, int]]) -> list[Segment]:
    """With the multi-picture index set to each picture's new offset and size."""
    if not (found := _index(head)):
        return head
    position, index = found
    origin, body = _body_offset(head, position) + len(_MPF), bytearray(head[position].body)
    entries = index.tags[tags.MP_ENTRIES]
    for number, (at, size) in places.items():
        if (number + 1) * _ENTRY_SIZE <= len(entries.value):
            size_at = len(_MPF) + entries.offset + number * _ENTRY_SIZE + 4
            struct.pack_into(f"{index.order}II", body, size_at, size, at - origin if number else 0)
    return [*head[:position], Segment(APP2, bytes(body)), *head[position + 1 :]]

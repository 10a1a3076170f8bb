"""The tracks of an animated AVIF (ISO/IEC 14496-12, section 8; ISO/IEC 23008-12, 9.6)."""

import copy
import io
import math
from dataclasses import dataclass

import numpy as np

from uncast.errors import UncastError
from uncast.io.containers import movie
from uncast.io.containers.movie import TABLES, Box

_PICTURES = (b"pict", b"vide", b"auxv")
_REPEATS = 1
_MOST_PLAYS = 0xFFFF


@dataclass(frozen=True)
class Track:
    """A track that is not the picture's, such as its sound, with its data."""

    box: Box
    chunks: list[bytes]
    timescale: int
    """Of the movie that it came from."""


@dataclass(frozen=True)
class Movie:
    """What a file's index holds that an encoder of pictures does not write."""

    timescale: int = 30_000
    """The picture's ticks a second."""
    dates: tuple[int, int] = (0, 0)
    """Of its creation and its last change."""
    others: tuple[Track, ...] = ()
    tags: tuple[Box, ...] = ()

    @classmethod
    def of(cls, data: bytes) -> Movie:
        index = _index(data)
        header, tracks = index.at("mvhd"), index.all(b"trak")
        others = [Track(each, _chunks(each, data), header.number() or 1) for each in tracks if not _is_picture(each)]
        timescale = _picture(data).at("mdia/mdhd").number()
        return cls(timescale or 1, header.dates(), tuple(others), tuple(index.all(b"udta", b"meta")))


def durations(data: bytes, count: int) -> tuple[float, ...]:
    """Of the picture's first `count` frames, in milliseconds."""
    track = _picture(data)
    runs, timescale = track.at(f"{TABLES}/stts").table(2), track.at("mdia/mdhd").number() or 1
    if runs[:, 0].sum() < count:
        raise UncastError("its index does not time every frame")
    ticks = runs[runs[:, 0].cumsum().searchsorted(np.arange(count), "right"), 1]
    return tuple((ticks * 1000 / timescale).tolist())


def plays(data: bytes) -> int:
    """How many times the picture plays, with 0 for ever."""
    track = _picture(data)
    if not track.all(b"edts"):
        return 0
    edits, header = track.at("edts/elst"), track.at("tkhd")
    if not int.from_bytes(edits.body[1:4]) & _REPEATS:
        return 1
    whole, once = header.body[header.duration_field()], _first_edit(edits)
    is_endless = not once or not whole.strip(b"\xff")
    return 0 if is_endless else min(math.ceil(int.from_bytes(whole) / once), _MOST_PLAYS)


def completed(data: bytes, source: Movie, times: int) -> bytes:
    """An encoder's file, whose ticks are taken to be those of `source`, with all that `source` holds.

    It plays so many times, with 0 for ever. An index that grows moves to the end, so that no offset changes.
    """
    index = _index(data)
    header, tracks = index.at("mvhd"), index.all(b"trak")
    clocks = [header, *(track.at("mdia/mdhd") for track in tracks)]
    lengths = [header, *(track.at("tkhd") for track in tracks)]
    for box in clocks:
        box.set_number(source.timescale)
    for box in (*clocks, *lengths):
        box.set_dates(source.dates)
    if times:
        for box in lengths:
            box.put(box.duration_field(), times * _first_edit(tracks[0].at("edts/elst")))
    samples = b""
    for number, track in enumerate(source.others, len(tracks) + 1):
        index.children.append(_moved(track, number, len(data) + 8 + len(samples), source.timescale))
        samples += b"".join(track.chunks)
    header.put(slice(len(header.body) - 4, len(header.body)), len(index.all(b"trak")) + 1)  # The next free id.
    index.children += source.tags
    place = next(span for span in movie.spans(io.BytesIO(data)) if span.kind == b"moov")
    before, after, size = data[: place.start], data[place.end :], place.end - place.start
    if len(bytes(index)) == size:
        return before + bytes(index) + after
    return before + bytes(Box(b"free", bytes(size - 8))) + after + bytes(Box(b"mdat", samples)) + bytes(index)


def _index(data: bytes) -> Box:
    return movie.read_index(io.BytesIO(data))


def _is_picture(track: Box) -> bool:
    return track.at("mdia/hdlr").body[8:12] in _PICTURES


def _picture(data: bytes) -> Box:
    for track in filter(_is_picture, _index(data).all(b"trak")):
        return track
    raise UncastError("its index lists no picture")


def _first_edit(edits: Box) -> int:
    return int.from_bytes(edits.body[8 : 8 + edits.time_size()])


def _chunks(track: Box, data: bytes) -> list[bytes]:
    starts, ends = movie.chunks(track.at(TABLES))
    if (ends > len(data)).any() or (ends - starts).sum() > len(data):
        raise UncastError("the data of its sound is cut off")
    return [data[start:end] for start, end in zip(starts, ends, strict=True)]


def _moved(track: Track, number: int, at: int, timescale: int) -> Box:
    """With a new id, its data at `at`, and its times on another movie's scale."""

    def rescale(box: Box, field: slice) -> None:
        box.put(field, int.from_bytes(box.body[field]) * timescale // track.timescale)

    moved = copy.deepcopy(track.box)
    header = moved.at("tkhd")
    header.set_number(number)
    rescale(header, header.duration_field())
    for edits in (each.at("elst") for each in moved.all(b"edts")):
        size = edits.time_size()
        for start in range(8, len(edits.body) - size, 2 * size + 4):  # Each is a length, a start and a speed.
            rescale(edits, slice(start, start + size))
    movie.set_chunk_offsets(moved.at(TABLES), np.cumsum([at, *map(len, track.chunks)])[:-1], is_wide=True)
    return moved

"""The tracks of an ISO base media file (ISO/IEC 14496-12, section 8), as far as an animated AVIF needs them."""

import itertools
from dataclasses import dataclass

from uncast.errors import UncastError
from uncast.io.containers import boxes
from uncast.io.containers.boxes import Cursor

_SAMPLE_TABLE = (b"mdia", b"minf", b"stbl")
_MEDIA_HEADER = (b"mdia", b"mdhd")
_EDITS = (b"edts", b"elst")
_PICTURES = (b"pict", b"vide", b"auxv")
_REPEATS = 1


@dataclass(frozen=True)
class Track:
    """A track that is not the picture's, such as its sound, with its data."""

    body: bytes
    chunks: list[bytes]
    timescale: int
    """Of the movie that it came from."""


def other_tracks(data: bytes) -> list[Track]:
    movie = boxes.find(data, b"moov")
    bodies, timescale = itertools.filterfalse(_is_picture, _tracks(movie)), _timescale(boxes.find(movie, b"mvhd"))
    return [Track(body, _chunks(boxes.find(body, *_SAMPLE_TABLE), data), timescale) for body in bodies]


def plays(data: bytes) -> int:
    """How many times the first track plays, with 0 for ever (ISO/IEC 23008-12, 9.6)."""
    track = boxes.find(data, b"moov", b"trak")
    if not (edits := boxes.find(track, *_EDITS)):
        return 0
    header = boxes.find(track, b"tkhd")
    whole, once = header[_duration_field(header, 8)], _first_edit(edits)
    if not Cursor(edits).flags & _REPEATS:
        return 1
    return 0 if not once or not whole.strip(b"\xff") else min(-(-int.from_bytes(whole) // once), 0xFFFF)


def clock(data: bytes) -> tuple[int, list[int]]:
    """Of the picture's track: its ticks a second, and those of each frame."""
    track = next(filter(_is_picture, _tracks(boxes.find(data, b"moov"))), b"")
    runs, durations = Cursor(boxes.find(track, *_SAMPLE_TABLE, b"stts")), list[int]()
    for _ in range(runs.take(4)):
        count, duration = runs.take(4), runs.take(4)
        durations += [duration] * min(count, len(data) - len(durations))
    return _timescale(boxes.find(track, *_MEDIA_HEADER)), durations


def completed(data: bytes, others: list[Track], times: int, timescale: int) -> bytes:
    """A file that plays for ever, with further tracks, set to play so many times and at so many ticks a second.

    With further tracks, their list moves to the end, so that no offset changes.
    """
    place = next(place for place in boxes.places(data) if place.kind == b"moov")
    movie = data[place.body : place.end]
    header = _ticking(boxes.find(movie, b"mvhd"), timescale)
    tracks = [
        boxes.replaced(track, _MEDIA_HEADER, bytes(_ticking(boxes.find(track, *_MEDIA_HEADER), timescale)))
        for track in _tracks(movie)
    ]
    if times:
        length = times * _first_edit(boxes.find(tracks[0], *_EDITS))
        tracks = [_lasting(track, length) for track in tracks]
        _set(header, _duration_field(header, 4), length)
    at = len(data) + 8
    for track in others:
        tracks.append(_moved(track, len(tracks) + 1, at, timescale))
        at += sum(map(len, track.chunks))
    header[-4:] = (len(tracks) + 1).to_bytes(4)  # The next free id.
    new = boxes.packed([(b"mvhd", bytes(header)), *((b"trak", track) for track in tracks)])
    if not others:
        return data[: place.body] + new + data[place.end :]
    samples = b"".join(chunk for track in others for chunk in track.chunks)
    blank = boxes.packed([(b"free", bytes(place.end - place.start - 8))])
    return data[: place.start] + blank + data[place.end :] + boxes.packed([(b"mdat", samples), (b"moov", new)])


def _is_picture(track: bytes) -> bool:
    return boxes.find(track, b"mdia", b"hdlr")[8:12] in _PICTURES


def _tracks(movie: bytes) -> list[bytes]:
    return [box.body for box in boxes.parse(movie) if box.kind == b"trak"]


def _time_size(header: bytes | bytearray) -> int:
    return 8 if header[:1] == b"\1" else 4


def _after_dates(header: bytes | bytearray) -> slice:
    """The timescale of a movie or of its media, or a track's id."""
    start = 4 + 2 * _time_size(header)
    return slice(start, start + 4)


def _duration_field(header: bytes | bytearray, gap: int) -> slice:
    """It lies `gap` bytes after the dates: 4 for a movie, and 8 for a track."""
    start = _after_dates(header).start + gap
    return slice(start, start + _time_size(header))


def _set(body: bytearray, field: slice, value: int) -> None:
    size = field.stop - field.start
    body[field] = min(value, 256**size - 1).to_bytes(size)


def _timescale(header: bytes) -> int:
    return int.from_bytes(header[_after_dates(header)]) or 1


def _ticking(header: bytes, timescale: int) -> bytearray:
    new = bytearray(header)
    _set(new, _after_dates(new), timescale)
    return new


def _first_edit(edits: bytes) -> int:
    return int.from_bytes(edits[8 : 8 + _time_size(edits)])


def _lasting(track: bytes, length: int) -> bytes:
    header = bytearray(boxes.find(track, b"tkhd"))
    _set(header, _duration_field(header, 8), length)
    return boxes.replaced(track, (b"tkhd",), bytes(header))


def _chunks(table: bytes, data: bytes) -> list[bytes]:
    """The runs of samples that a sample table points to."""
    wide = boxes.find(table, b"co64")
    offsets = Cursor(wide or boxes.find(table, b"stco"))
    runs, sizes = Cursor(boxes.find(table, b"stsc")), Cursor(boxes.find(table, b"stsz"))
    starts = [offsets.take(8 if wide else 4) for _ in range(offsets.take(4))]
    samples_from = {}
    for _ in range(runs.take(4)):
        first, count, _description = runs.take(4), runs.take(4), runs.take(4)
        samples_from[first] = count
    common_size, _total = sizes.take(4), sizes.take(4)
    chunks, count, allowance = [], 0, len(data)
    for number, start in enumerate(starts, 1):
        count = samples_from.get(number, count)
        length = common_size * count if common_size else sum(sizes.take(4) for _ in range(count))
        allowance -= length
        if start + length > len(data) or allowance < 0:
            raise UncastError("the data of its sound is cut off")
        chunks.append(data[start : start + length])
    return chunks


def _moved(track: Track, number: int, at: int, timescale: int) -> bytes:
    """The body of a track with a new id, its data at `at`, and its times on another movie's scale."""

    def rescale(body: bytearray, field: slice) -> None:
        _set(body, field, int.from_bytes(body[field]) * timescale // track.timescale)

    header, edits = bytearray(boxes.find(track.body, b"tkhd")), bytearray(boxes.find(track.body, *_EDITS))
    _set(header, _after_dates(header), number)
    rescale(header, _duration_field(header, 8))
    size = _time_size(edits)
    for start in range(8, len(edits) - size, 2 * size + 4):
        rescale(edits, slice(start, start + size))
    starts = list(itertools.accumulate(map(len, track.chunks), initial=at))[:-1]
    offsets = bytes(4) + len(starts).to_bytes(4) + b"".join(start.to_bytes(8) for start in starts)
    table = [box for box in boxes.parse(boxes.find(track.body, *_SAMPLE_TABLE)) if box.kind not in (b"stco", b"co64")]
    body = boxes.replaced(track.body, _SAMPLE_TABLE, boxes.packed([*table, (b"co64", offsets)]))
    return boxes.replaced(boxes.replaced(body, (b"tkhd",), bytes(header)), _EDITS, bytes(edits))

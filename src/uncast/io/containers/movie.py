"""The boxes of an MP4, QuickTime or animated AVIF file (ISO/IEC 14496-12). Only the index is held in memory."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from uncast.errors import UncastError
from uncast.io.containers.boxes import Place, places
from uncast.io.containers.window import Window

LARGEST_SIZE = 0xFFFFFFFF
XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
TABLES = "mdia/minf/stbl"
"""The path from a track to its tables."""
_PARENTS = {b"moov", b"trak", b"edts", b"mdia", b"minf", b"stbl"}
_DEEPEST = 5


def spans(file: IO[bytes]) -> Iterator[Place]:
    """The outermost boxes, up to the end or to a trailer that is not one. A `uuid` box's kind is its 16-byte name."""
    data = Window(file)
    for place in places(data):
        if place.kind == b"uuid":
            place = place._replace(kind=data[place.body : place.body + 16], body=place.body + 16)
        if not place.body <= place.end <= len(data):
            return
        yield place


def body_of(place: Place, file: IO[bytes]) -> bytes:
    return Window(file)[place.body : place.end]


def header(kind: bytes, length: int) -> bytes:
    """What precedes a body of `length` bytes."""
    kind, name = (b"uuid", kind) if len(kind) == 16 else (kind, b"")
    size = 8 + len(name) + length
    if size > LARGEST_SIZE:
        return (1).to_bytes(4) + kind + (size + 8).to_bytes(8) + name
    return size.to_bytes(4) + kind + name


@dataclass
class Box:
    kind: bytes
    body: bytes = b""
    """All of it or, in a box that leads to the tracks' tables, nothing."""
    children: list[Box] = field(default_factory=list)

    @classmethod
    def parse(cls, kind: bytes, body: bytes, depth: int = 0) -> Box:
        if kind not in _PARENTS or depth >= _DEEPEST:
            return cls(kind, body)
        return cls(kind, children=boxes(body, depth + 1))

    def __bytes__(self) -> bytes:
        body = self.body + b"".join(map(bytes, self.children))
        return header(self.kind, len(body)) + body

    def all(self, *kinds: bytes) -> list[Box]:
        return [child for child in self.children if child.kind in kinds]

    def at(self, path: str) -> Box:
        """The first box down a path such as "mdia/minf/stbl"."""
        box = self
        for kind in path.split("/"):
            found = box.all(kind.encode())
            if not found:
                raise UncastError(f"its index has no {kind} box")
            box = found[0]
        return box

    def drop(self, *kinds: bytes) -> None:
        self.children = [child for child in self.children if child.kind not in kinds]

    def time_size(self) -> int:
        """In a header or a list of edits, the bytes in a date or a length of time."""
        return 8 if self.body[:1] == b"\1" else 4

    def dates(self) -> tuple[int, int]:
        """A header's times of creation and change."""
        created, changed = self._date_fields()
        return int.from_bytes(self.body[created]), int.from_bytes(self.body[changed])

    def set_dates(self, dates: tuple[int, int]) -> None:
        for place, date in zip(self._date_fields(), dates, strict=True):
            self.put(place, date)

    def number(self) -> int:
        """A track header's id, or a movie or media header's ticks a second."""
        return int.from_bytes(self.body[self._number_field()])

    def set_number(self, number: int) -> None:
        self.put(self._number_field(), number)

    def duration_field(self) -> slice:
        start = self._number_field().stop + (4 if self.kind == b"tkhd" else 0)
        return slice(start, start + self.time_size())

    def put(self, place: slice, value: int) -> None:
        """Or the greatest value that fits there."""
        size = place.stop - place.start
        self.body = self.body[: place.start] + min(value, 256**size - 1).to_bytes(size) + self.body[place.stop :]

    def _date_fields(self) -> tuple[slice, slice]:
        size = self.time_size()
        return slice(4, 4 + size), slice(4 + size, 4 + 2 * size)

    def _number_field(self) -> slice:
        start = self._date_fields()[1].stop
        return slice(start, start + 4)

    def table(self, columns: int = 1, dtype: str = ">u4", at: int = 4) -> np.ndarray:
        """(rows, columns), from a count at `at` and the rows after it."""
        count = int.from_bytes(self.body[at : at + 4]) * columns
        if at + 4 + count * np.dtype(dtype).itemsize > len(self.body):
            raise UncastError("a table in its index is cut off")
        return np.frombuffer(self.body, dtype, count, at + 4).astype(np.int64).reshape(-1, columns)


def boxes(data: bytes, depth: int = 0) -> list[Box]:
    return [Box.parse(span.kind, data[span.body : span.end], depth) for span in spans(io.BytesIO(data))]


def table_box(kind: bytes, rows: np.ndarray, dtype: str = ">u4") -> Box:
    """The inverse of `Box.table`."""
    return Box(kind, bytes(4) + len(rows).to_bytes(4) + rows.astype(dtype).tobytes())


def read_index(file: IO[bytes]) -> Box:
    for span in spans(file):
        if span.kind == b"moov":
            return Box.parse(span.kind, body_of(span, file))
    raise UncastError("its index is missing")


def chunk_offsets(tables: Box) -> np.ndarray:
    if tables.all(b"co64"):
        return tables.at("co64").table(dtype=">u8").ravel()
    return tables.at("stco").table().ravel()


def set_chunk_offsets(tables: Box, offsets: np.ndarray, is_wide: bool) -> None:
    tables.drop(b"stco", b"co64")
    tables.children.append(table_box(b"co64", offsets, ">u8") if is_wide else table_box(b"stco", offsets))


def chunks(tables: Box) -> tuple[np.ndarray, np.ndarray]:
    """Where each starts and ends."""
    starts = chunk_offsets(tables)
    return starts, starts + np.diff(bytes_before(tables, samples_before_chunks(tables)))


def samples_before_chunks(tables: Box) -> np.ndarray:
    """For each chunk, and then for the end, how many samples come before it."""
    runs = tables.at("stsc").table(3)
    if not len(runs):
        raise UncastError("its index lists no chunks")
    numbers = np.arange(len(chunk_offsets(tables))) + 1
    counts = runs[runs[:, 0].searchsorted(numbers, "right") - 1, 1]
    return np.concatenate([[0], counts.cumsum()])


def sample_count(tables: Box) -> int:
    return int.from_bytes(tables.at("stsz").body[8:12])


def bytes_before(tables: Box, samples: np.ndarray) -> np.ndarray:
    """How many bytes of the track come before each of these samples."""
    sizes, samples = tables.at("stsz"), samples.clip(0, sample_count(tables))
    if common_size := int.from_bytes(sizes.body[4:8]):
        return samples * common_size
    return np.concatenate([[0], sizes.table(at=8).cumsum()])[samples]

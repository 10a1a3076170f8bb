"""Swap the picture of an MP4 or QuickTime file for a new one, and leave every other byte as it is.

A muxer keeps only what it understands. This keeps what none does: spatial audio, GPS and gyro tracks, makers' boxes
and trailers.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import numpy as np

from uncast.errors import UncastError
from uncast.io.containers import movie
from uncast.io.containers.boxes import Place
from uncast.io.containers.movie import TABLES, Box
from uncast.io.metadata import signatures

_BLOCK = 1 << 22
_FIXED_FIELDS = 78
"""Bytes of a picture's sample entry before its boxes."""
_FRAME_SIZE = slice(24, 28)
_OF_THE_OLD_ENCODING = {
    *(b"avcC", b"hvcC", b"vvcC", b"av1C", b"vpcC", b"esds", b"glbl", b"d263", b"btrt", b"m4ds"),
    *(b"ACLR", b"ADHR", b"APRG", b"ARES"),  # Avid's
    *(b"dvcC", b"dvvC", b"dvwC", b"avcE", b"hvcE"),  # Dolby Vision's
    b"lhvC",  # The second view's
}


@dataclass(frozen=True)
class _Swap:
    """The source's bytes from `start` to `end` give way to `new`, or to that range of the encoded file."""

    start: int
    end: int
    new: bytes | range = b""

    @property
    def growth(self) -> int:
        return len(self.new) - (self.end - self.start)


class Splice:
    """Plans from the source alone. `is_possible` is false for fragmented and other unusual files."""

    def __init__(self, source: IO[bytes], track_id: int) -> None:
        self._source, self._spans = source, list(movie.spans(source))
        self._index = movie.read_index(source)
        self._tracks = self._index.all(b"trak")
        self._pictures = [track for track in self._tracks if track.at("tkhd").number() == track_id]
        self.is_possible = len(self._pictures) == 1 and self._is_plain()

    @property
    def muxer(self) -> str:
        """The one to write the new picture with."""
        brands = [movie.body_of(span, self._source)[:4] for span in self._spans if span.kind == b"ftyp"]
        return "mov" if brands in ([], [b"qt  "]) else "mp4"

    @property
    def muxer_options(self) -> dict[str, str]:
        """They make the new picture's clocks tick as the old one's."""
        clocks = {"movie_timescale": self._index.at("mvhd"), "video_track_timescale": self._pictures[0].at("mdia/mdhd")}
        return {name: str(box.number()) for name, box in clocks.items()}

    def write(self, encoded: IO[bytes], output: IO[bytes], report: Callable[[], None]) -> list[str]:
        """`encoded` is a file that holds the new picture alone. Names what was left out. Can be called once."""
        old, new = self._pictures[0], movie.read_index(encoded).at("trak")
        swaps = self._swap_chunks(old.at(TABLES), new.at(TABLES))
        _adopt(old, new)
        signed = [_Swap(span.start, span.end) for span in self._spans if span.kind == signatures.UUID]
        swaps += self._resize_media_boxes(swaps) + signed
        swaps.append(self._swap_index(swaps))
        at = 0
        for swap in sorted(swaps, key=lambda swap: swap.start):
            _copy(self._source, range(at, swap.start), output, report)
            if isinstance(swap.new, range):
                _copy(encoded, swap.new, output, report)
            else:
                output.write(swap.new)
            at = swap.end
        _copy(self._source, range(at, self._source.seek(0, 2)), output, report)
        return [signatures.LOST] if signed else []

    def _is_plain(self) -> bool:
        """Whether the chunk tables hold all of the offsets, and the picture's chunks lie apart in media boxes."""
        tables = self._pictures[0].at(TABLES)
        if self._index.all(b"mvex") or not tables.all(b"stsz") or any(t.at(TABLES).all(b"saio") for t in self._tracks):
            return False
        starts, ends = movie.chunks(tables)
        order = starts.argsort()
        inside = sum(((span.body <= starts) & (ends <= span.end)).sum() for span in self._media())
        return bool(inside == len(starts) and (starts < ends).any() and (ends[order][:-1] <= starts[order][1:]).all())

    def _media(self) -> list[Place]:
        return [span for span in self._spans if span.kind == b"mdat"]

    def _swap_chunks(self, old: Box, new: Box) -> list[_Swap]:
        """Share the new frames out over the old chunks, so that sound and picture stay interleaved.

        `new` gets the chunks' tables, with the offsets that they have in the source.
        """
        starts, ends = movie.chunks(old)
        before = movie.samples_before_chunks(old)
        before = -(-before * movie.sample_count(new) // before[-1])
        offsets = movie.chunk_offsets(new)[0] + movie.bytes_before(new, before)  # A lone track has no gaps.
        counts = np.diff(before)
        used = counts[counts > 0]
        runs = np.flatnonzero(np.diff(used, prepend=0))
        new.drop(b"stsc")
        new.children.append(movie.table_box(b"stsc", np.column_stack([runs + 1, used[runs], np.ones_like(runs)])))
        movie.set_chunk_offsets(new, starts[counts > 0], is_wide=True)
        ranges = [range(*pair) for pair in itertools.pairwise(offsets.tolist())]
        return list(map(_Swap, starts.tolist(), ends.tolist(), ranges, strict=True))

    def _resize_media_boxes(self, chunks: list[_Swap]) -> list[_Swap]:
        headers = []
        for span in self._media():
            growth = sum(chunk.growth for chunk in chunks if span.body <= chunk.start < span.end)
            headers.append(_Swap(span.start, span.body, movie.header(span.kind, span.end - span.body + growth)))
        return headers

    def _swap_index(self, others: list[_Swap]) -> _Swap:
        """The index, with every chunk's offset moved by the growth of what lies before it, which may be the index."""
        span = next(span for span in self._spans if span.kind == b"moov")
        tables = [track.at(TABLES) for track in self._tracks]
        tables = [table for table in tables if table.all(b"stco", b"co64")]
        offsets = [movie.chunk_offsets(table) for table in tables]
        size = self._source.seek(0, 2) + sum(swap.growth for swap in others) + len(bytes(self._index))
        index = _Swap(span.start, span.end)
        for _ in range(2):  # The first round finds its length.
            swaps = sorted([*others, index], key=lambda swap: swap.start)
            starts = np.array([swap.start for swap in swaps])
            growth = np.cumsum([0, *(swap.growth for swap in swaps)])
            for table, old in zip(tables, offsets, strict=True):
                movie.set_chunk_offsets(table, old + growth[starts.searchsorted(old)], size > movie.LARGEST_SIZE)
            index = _Swap(span.start, span.end, bytes(self._index))
        return index


def _adopt(old: Box, new: Box) -> None:
    """Give the old track the new one's samples and timing. It keeps its identity, and all that describes it."""
    descriptions = new.at(TABLES + "/stsd")
    old_entry, new_entry = _sample_entry(old), _sample_entry(new)
    is_resized = old_entry.body[_FRAME_SIZE] != new_entry.body[_FRAME_SIZE]
    descriptions.body = descriptions.body[:8] + bytes(_merged(old_entry, new_entry, is_resized))
    old.at(TABLES).children = new.at(TABLES).children
    old.drop(b"edts")
    after_header = old.children.index(old.at("tkhd")) + 1
    old.children[after_header:after_header] = new.all(b"edts")
    if is_resized:
        old.drop(b"tapt")
        old.at("tkhd").body = old.at("tkhd").body[:-8] + new.at("tkhd").body[-8:]
    old_header, new_header = old.at("mdia/mdhd"), new.at("mdia/mdhd")
    old_header.put(old_header.duration_field(), int.from_bytes(new_header.body[new_header.duration_field()]))


def _sample_entry(track: Box) -> Box:
    entries = movie.boxes(track.at(TABLES + "/stsd").body[8:])
    if not entries:
        raise UncastError("its index does not describe the picture")
    return entries[0]


def _merged(old: Box, new: Box, is_resized: bool) -> Box:
    """The new sample entry, with what the old one said of colour, shape, projection and viewing."""
    described = Box(old.kind, children=movie.boxes(old.body[_FIXED_FIELDS:]))
    if described.all(b"lhvC"):
        described.drop(b"vexu")  # It tells of two eyes.
    if is_resized:
        described.drop(b"clap")
    described.drop(*_OF_THE_OLD_ENCODING)
    fields = old if old.kind == new.kind and not is_resized else new
    entry = Box(new.kind, fields.body[:_FIXED_FIELDS], movie.boxes(new.body[_FIXED_FIELDS:]))
    entry.drop(*(box.kind for box in described.children))
    entry.children += described.children
    return entry


def _copy(source: IO[bytes], part: range, output: IO[bytes], report: Callable[[], None]) -> None:
    source.seek(part.start)
    for start in part[::_BLOCK]:
        wanted = min(_BLOCK, part.stop - start)
        if output.write(source.read(wanted)) < wanted:
            raise UncastError("the video data is cut off")
        report()

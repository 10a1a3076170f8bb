"""The packets of an MTS or M2TS file (ITU-T H.222.0, 2.4.3), which may hold several recordings joined end to end."""

import itertools
from collections.abc import Callable
from typing import IO

import numpy as np

from uncast.errors import UncastError

CUT_OFF = "the video data is cut off or damaged; if the camera split a recording, join its parts first"

_SYNC = 0x47
_LAYOUTS = ((188, 0), (192, 4), (204, 0))
"""The size of a packet, and the bytes before its sync byte."""
_HEADER = 12
"""Bytes from the sync byte to the end of the clock."""
_PROGRAMME_TABLE = 0
_CLOCK_WRAP = 1 << 32
_LONGEST_PAUSE = 10 * 45_000
"""Without its last bit, the clock ticks 45,000 times a second."""
_PACKETS_AT_ONCE = 1 << 14


def recordings(file: IO[bytes], report: Callable[[], None]) -> list[range]:
    """The bytes of each. One begins with a programme table, where that table's count or the clock starts afresh."""
    at, size, lead = _layout(file)
    file.seek(at)
    joins, has_lost_sync = _Joins(), False
    while block := file.read(size * _PACKETS_AT_ONCE):
        count = len(block) // size
        if block[count * size :].strip(b"\0"):
            raise UncastError(CUT_OFF)
        headers = np.frombuffer(block, np.uint8, count * size).reshape(count, size)[:, lead : lead + _HEADER]
        in_sync = np.concatenate([[not has_lost_sync], headers[:, 0] == _SYNC])
        if (in_sync[1:] & ~in_sync[:-1]).any():  # Only the end may be padded.
            raise UncastError(CUT_OFF)
        joins.add(headers[in_sync[1:]], at, size)
        at, has_lost_sync = at + len(block), not in_sync[-1]
        report()
    return [range(*pair) for pair in itertools.pairwise([0, *sorted(joins.found), at])]


def _layout(file: IO[bytes]) -> tuple[int, int, int]:
    """Where the first whole packet starts, and its entry in `_LAYOUTS`. A broadcast is recorded from anywhere."""
    file.seek(0)
    head = file.read(1 << 16)
    for start in range(len(head)):
        for size, lead in _LAYOUTS:
            if set(head[start + lead :: size][:16]) == {_SYNC}:
                return start, size, lead
    raise UncastError(CUT_OFF)


class _Joins:
    """Follows the programme table and the first clock."""

    def __init__(self) -> None:
        self.found: set[int] = set()
        self._table_at = 0
        self._count: int | None = None
        self._clock: tuple[int, int] | None = None
        """The id of its packets, and its last time."""

    def add(self, headers: np.ndarray, at: int, size: int) -> None:
        ids = (headers[:, 1].astype(int) & 0x1F) << 8 | headers[:, 2]
        has_field = (headers[:, 3] & 0x20 > 0) & (headers[:, 4] > 0)
        has_clock = has_field & (headers[:, 5] & 0x10 > 0)
        for index in np.flatnonzero(has_clock | (ids == _PROGRAMME_TABLE)).tolist():
            if ids[index] == _PROGRAMME_TABLE:
                self._table(at + index * size, int(headers[index, 3]) & 15)
            else:
                self._tick(int(ids[index]), int.from_bytes(headers[index, 6:10].tobytes()))

    def _table(self, at: int, count: int) -> None:
        if self._count is not None and (count - self._count) % 16 > 1:
            self.found.add(at)
        self._table_at, self._count = at, count

    def _tick(self, packet_id: int, time: int) -> None:
        clock_id, last = self._clock or (packet_id, time)
        if packet_id != clock_id:
            return
        if (time - last) % _CLOCK_WRAP > _LONGEST_PAUSE and self._table_at:
            self.found.add(self._table_at)
        self._clock, self._table_at = (clock_id, time), 0

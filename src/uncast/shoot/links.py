"""Compare each photo with the few others that may show its scene."""

import heapq
from collections import defaultdict, deque
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from uncast.shoot import overlap
from uncast.shoot.looks import Look
from uncast.shoot.overlap import Overlap

LONGEST_PAUSE = 30 * 60
"""Seconds. Photos further apart are never compared, since the light may have changed."""
_NEIGHBOURS, _LIKEST = 4, 5
_REACH = 2000
"""How many earlier photos are searched for the likest. It is what keeps time linear."""


@dataclass(frozen=True, eq=False)
class Link:
    first: int
    second: int
    """Indices of photos."""
    is_near: bool
    """Whether they come one soon after the other in the shoot's order."""
    overlap: Overlap | None = None


def in_order(looks: Sequence[Look]) -> list[int]:
    """Indices by capture time, and then those without one as they were given."""
    return sorted(range(len(looks)), key=lambda i: (looks[i].capture.time is None, looks[i].capture.time or 0))


def between(looks: Sequence[Look]) -> Iterator[Link]:
    """A bounded number for each photo."""
    order = in_order(looks)
    contents = [content for index in order if (content := looks[index].content)]
    palettes = np.array([content.palette for content in contents])
    times = np.array([looks[index].capture.time for index in order], float)
    recent: dict[bytes, deque[int]] = defaultdict(lambda: deque(maxlen=_NEIGHBOURS))
    for position, index in enumerate(order):
        start = max(0, position - _REACH)
        is_too_early = times[position] - times[start:position] > LONGEST_PAUSE
        likeness = np.where(is_too_early, -1, palettes[start:position] @ palettes[position])
        likest = np.argpartition(-likeness, _LIKEST)[:_LIKEST] if len(likeness) > _LIKEST else range(len(likeness))
        own_camera = recent[looks[index].capture.model]
        near = {*own_camera, *range(max(0, position - 2), position)}
        for earlier in sorted(near | {start + int(offset) for offset in likest}):
            if not times[position] - times[earlier] > LONGEST_PAUSE:
                yield Link(order[earlier], index, earlier in near, overlap.find(contents[earlier], contents[position]))
        own_camera.append(position)


class Overlaps:
    """The links whose photos overlap, as a graph."""

    def __init__(self, links: Iterable[Link]) -> None:
        self._of: dict[int, dict[int, Overlap]] = defaultdict(dict)
        for link in links:
            if link.overlap:
                self._of[link.first][link.second] = link.overlap
                self._of[link.second][link.first] = link.overlap.reversed()

    def outwards(self, starts: Collection[int], barred: Container[int]) -> Iterator[tuple[int, int, Overlap]]:
        """Steps from a photo that is reached to one that is not, along the best supported overlaps (Prim 1957)."""
        reached = set(starts)
        steps = [(-shared.support, start, to) for start in starts for to, shared in self._of[start].items()]
        heapq.heapify(steps)
        while steps:
            _, origin, index = heapq.heappop(steps)
            if index in reached or index in barred:
                continue
            reached.add(index)
            yield origin, index, self._of[origin][index]
            for to, shared in self._of[index].items():
                heapq.heappush(steps, (-shared.support, index, to))

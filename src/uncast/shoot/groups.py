"""Groups of photos that grow into scenes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from uncast.shoot import balances
from uncast.shoot.links import Link
from uncast.shoot.looks import Look

_RAW_SCALE, _FINISHED_SCALE = 2.5, 7.0
"""Degrees between two lights, in cone space, that count as one unit of difference. A RAW's estimate errs far less."""
_PALETTE_SCALE = 0.12
"""The same for the cosine of two palettes, short of 1."""
_LARGE_GROUP = 3


@dataclass(eq=False)
class Group:
    members: list[int]
    basis: str
    votes: np.ndarray
    """The weighted sum of the members' lights."""
    palette: np.ndarray
    """The sum of their palettes."""
    rivals: set[int] = field(default_factory=set)
    """Photos that show the same place under another light."""
    has_overlap: bool = False
    """Whether some of its photos show the same things."""


class Groups:
    """`of` holds each photo's group. At first each is alone."""

    def __init__(self, looks: Sequence[Look], known: Sequence[balances.Balance]) -> None:
        self.of = [
            Group([index], balance.basis, balance.undone(look.light).rgb * look.trust, look.content.palette)
            for index, (look, balance) in enumerate(zip(looks, known, strict=True))
            if look.content
        ]

    def join(self, link: Link) -> None:
        small, large = sorted((self.of[link.first], self.of[link.second]), key=lambda scene: len(scene.members))
        if small is large:
            return
        large.members += small.members
        large.rivals |= small.rivals
        large.has_overlap |= small.has_overlap or link.overlap is not None
        large.votes = large.votes + small.votes
        large.palette = large.palette + small.palette
        for index in small.members:
            self.of[index] = large

    def keep_apart(self, link: Link) -> None:
        if self.of[link.first] is not self.of[link.second]:
            self.of[link.first].rivals.add(link.second)
            self.of[link.second].rivals.add(link.first)

    def may_join(self, link: Link) -> bool:
        one, other = sorted((self.of[link.first], self.of[link.second]), key=lambda scene: len(scene.rivals))
        return one is not other and one.basis == other.basis and all(self.of[i] is not other for i in one.rivals)

    def difference(self, link: Link) -> float:
        """In light and in colours. Whole groups are compared, so that a chain of small steps cannot join any two."""
        one, other = self.of[link.first], self.of[link.second]
        scale = _FINISHED_SCALE if one.basis == balances.FINISHED else _RAW_SCALE
        units = self.degrees_apart(link) / scale + (1 - _cosine(one.palette, other.palette)) / _PALETTE_SCALE
        # Single framings of one room differ by chance. That evens out in groups, so what remains counts for more.
        return units * math.sqrt(min(len(one.members), len(other.members), _LARGE_GROUP))

    def degrees_apart(self, link: Link) -> float:
        """Of the groups' lights. One without evidence, as of black-and-white photos, agrees with any."""
        return math.degrees(math.acos(_cosine(self.of[link.first].votes, self.of[link.second].votes)))


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    lengths = math.sqrt((first @ first) * (second @ second))
    return min(1.0, float(first @ second) / lengths) if lengths else 1.0

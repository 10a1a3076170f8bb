"""Group photos into scenes: those of one place under one light.

Photos that overlap are joined first. Then groups are joined, likest first, where two of their photos are close in
time and colour and the groups' lights agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from uncast.core.metrics import angular_error
from uncast.shoot import balances, links
from uncast.shoot.links import Link
from uncast.shoot.looks import Look
from uncast.shoot.overlap import degrees

_MOST_DRIFT = 12.0
"""The most degrees by which a camera's automatic balance is believed to move under one light."""
_MOST_RAW_DRIFT = 3.0
"""The most by which overlapping RAW files may differ under one light, once their balances are undone."""
_MOMENT = 120.0
"""Seconds within which a larger change is the photographer's doing, if the exposure has held."""
_MOST_STOPS = 1.5

_LIGHT_SCALE = 4.0
"""Degrees between two lights, in cone space, that count as one unit of difference."""
_PALETTE_SCALE = 0.12
_ALLOWANCE_BY_PAUSE = {60.0: 2.5, 300.0: 1.5, 1800.0: 0.5}
"""The units of difference that photos so many seconds apart may have."""
_ALLOWANCE_UNTIMED = {True: 0.6, False: 0.25}
"""The same for photos without a time, by whether they are near each other in the order given."""


def group(looks: Sequence[Look]) -> list[int]:
    """Each photo's scene. Scenes are numbered from 1 in the order that they were shot."""
    candidates = list(links.between(looks))
    overlaps = [link for link in candidates if link.overlap and _under_one_light(link, link.overlap.gains, looks)]
    groups = _Groups(looks, balances.of(looks, links.Overlaps(overlaps)))
    for link in overlaps:
        groups.join(link)
    for link in candidates:
        if link.overlap:
            groups.keep_apart(link)
    margins = [(_margin(link, looks), link) for link in candidates if not link.overlap]
    for margin, link in sorted(margins, key=lambda pair: -pair[0]):
        if margin > 0 and groups.may_join(link) and groups.light_difference(link) / _LIGHT_SCALE < margin:
            groups.join(link)
    order = links.in_order(looks)
    _join_lone_charts(looks, order, groups)
    numbers: dict[_Group, int] = {}
    for index in order:
        numbers.setdefault(groups.of[index], len(numbers) + 1)
    return [numbers[scene] for scene in groups.of]


def _under_one_light(link: Link, gains: np.ndarray, looks: Sequence[Look]) -> bool:
    """Whether the change of colour between overlapping photos is their cameras' doing, and not the lamp's."""
    first, second = looks[link.first], looks[link.second]
    before, after = balances.recorded(first), balances.recorded(second)
    if before and after:
        # Rendering stretches a change of balance, so some of a large one always stays unexplained.
        allowed = _MOST_RAW_DRIFT + 0.4 * degrees(before.gains / after.gains)
        return before.basis == after.basis and degrees(gains * after.gains / before.gains) < allowed
    if degrees(gains) < _MOST_DRIFT:
        return True
    pause = first.capture.seconds_from(second.capture)
    one, other = first.capture.brightness, second.capture.brightness
    exposure_held = one is None or other is None or abs(one - other) < _MOST_STOPS
    return pause is not None and pause < _MOMENT and exposure_held


def _margin(link: Link, looks: Sequence[Look]) -> float:
    """The units of difference that are left for the lights of two photos that do not overlap."""
    first, second = looks[link.first], looks[link.second]
    assert first.content is not None and second.content is not None
    are_raw = first.swatch.encoding == second.swatch.encoding == "raw"
    if not are_raw and not first.capture.same_camera(second.capture):
        return 0  # Nothing tells how the two cameras' balances differ.
    pause = first.capture.seconds_from(second.capture)
    if pause is None:
        allowance = _ALLOWANCE_UNTIMED[link.is_near]
    else:
        allowance = float(np.interp(pause, list(_ALLOWANCE_BY_PAUSE), list(_ALLOWANCE_BY_PAUSE.values())))
    return allowance - (1 - float(first.content.palette @ second.content.palette)) / _PALETTE_SCALE


def _join_lone_charts(looks: Sequence[Look], order: Sequence[int], groups: _Groups) -> None:
    """A close-up of a chart looks like nothing else. It was taken for the photos next to it, usually those after."""
    lone = {scene for scene in set(groups.of) if all(looks[index].measured for index in scene.members)}
    charted = {groups.of[index] for index, look in enumerate(looks) if look.measured}
    for position, index in enumerate(order):
        if groups.of[index] not in lone:
            continue
        capture, pauses = looks[index].capture, {}
        for other in [*order[position + 1 : position + 2], *order[max(0, position - 1) : position]]:
            pause = capture.seconds_from(looks[other].capture) or 0
            is_free = groups.of[other] not in charted
            if is_free and pause < links.LONGEST_PAUSE and capture.same_camera(looks[other].capture):
                pauses[other] = pause
        if pauses:
            lone.remove(groups.of[index])
            groups.join(Link(index, min(pauses, key=pauses.__getitem__), is_near=True))
            charted.add(groups.of[index])


@dataclass(eq=False)
class _Group:
    members: list[int]
    basis: str
    votes: np.ndarray
    """The weighted sum of the members' lights."""
    rivals: set[int] = field(default_factory=set)
    """Photos that show the same place under another light."""


class _Groups:
    def __init__(self, looks: Sequence[Look], known: Sequence[balances.Balance]) -> None:
        self.of = [
            _Group([index], balance.basis, balance.undone(look.light).rgb * look.trust)
            for index, (look, balance) in enumerate(zip(looks, known, strict=True))
        ]

    def join(self, link: Link) -> None:
        small, large = sorted((self.of[link.first], self.of[link.second]), key=lambda scene: len(scene.members))
        if small is large:
            return
        large.members += small.members
        large.rivals |= small.rivals
        large.votes = large.votes + small.votes
        for index in small.members:
            self.of[index] = large

    def keep_apart(self, link: Link) -> None:
        if self.of[link.first] is not self.of[link.second]:
            self.of[link.first].rivals.add(link.second)
            self.of[link.second].rivals.add(link.first)

    def may_join(self, link: Link) -> bool:
        one, other = sorted((self.of[link.first], self.of[link.second]), key=lambda scene: len(scene.rivals))
        return one is not other and one.basis == other.basis and all(self.of[i] is not other for i in one.rivals)

    def light_difference(self, link: Link) -> float:
        """In degrees. A group without evidence, as of black-and-white photos, agrees with any light."""
        one, other = self.of[link.first].votes, self.of[link.second].votes
        return float(angular_error(one, other)) if one.any() and other.any() else 0.0

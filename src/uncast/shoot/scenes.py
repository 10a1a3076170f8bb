"""Group photos into scenes: those of one place under one light.

Photos that overlap are joined first. Then groups are joined, likest first, where two of their photos are close in
time and colour and the groups' lights agree.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from uncast.shoot import balances, links
from uncast.shoot.groups import Group, Groups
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
_MOST_FROM_CHART = 15.0
"""Degrees. A chart is there because estimates err, but one further than this from a scene's is under another lamp."""

_ALLOWANCE_BY_PAUSE = {15.0: 3.3, 60.0: 2.3, 300.0: 1.3, 1800.0: 0.4}
"""The `Groups.difference` that photos so many seconds apart may have."""
_ALLOWANCE_UNTIMED = {True: 0.7, False: 0.1}
"""The same for photos without a time, by whether they are neighbours in an order that follows the shoot."""


def group(looks: Sequence[Look]) -> list[int]:
    """Each photo's scene. Scenes are numbered from 1 in the order that they were shot."""
    candidates = list(links.between(looks))
    overlaps = [link for link in candidates if link.overlap and _under_one_light(link, link.overlap.gains, looks)]
    groups = Groups(looks, balances.of(looks, links.Overlaps(overlaps)))
    for link in overlaps:
        groups.join(link)
    for link in candidates:
        if link.overlap:
            groups.keep_apart(link)
    order = links.in_order(looks)
    _join_alike([link for link in candidates if not link.overlap], looks, groups, _follows_shoot(order, groups))
    _join_lone_charts(looks, order, groups)
    numbers: dict[Group, int] = {}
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
    return pause is not None and pause < _MOMENT and _exposure_held(first, second)


def _exposure_held(first: Look, second: Look) -> bool:
    """Another lamp is seldom as bright as the last."""
    one, other = first.capture.brightness, second.capture.brightness
    return one is None or other is None or abs(one - other) < _MOST_STOPS


def _follows_shoot(order: Sequence[int], groups: Groups) -> bool:
    """Whether photos that overlap mostly come together. If not, as under random names, the order tells nothing."""
    together = sum(groups.of[one] is groups.of[other] for one, other in pairwise(order))
    most = len(order) - len(set(groups.of))
    return together + 1 >= most / 2


def _join_alike(candidates: Sequence[Link], looks: Sequence[Look], groups: Groups, is_ordered: bool) -> None:
    """Many rooms have the same colours, so without times those can place a stray photo, but cannot join two places."""
    allowances = {link: _allowance(link, looks, is_ordered) for link in candidates}
    for link in sorted(candidates, key=lambda link: groups.difference(link) - allowances[link]):
        is_untimed = looks[link.first].capture.seconds_from(looks[link.second].capture) is None
        if is_untimed and groups.of[link.first].has_overlap and groups.of[link.second].has_overlap:
            continue
        if groups.may_join(link) and groups.difference(link) < allowances[link]:
            groups.join(link)


def _allowance(link: Link, looks: Sequence[Look], is_ordered: bool) -> float:
    """The units of difference below which the groups of two photos that do not overlap are one scene."""
    first, second = looks[link.first], looks[link.second]
    are_raw = first.swatch.encoding == second.swatch.encoding == "raw"
    if not are_raw and not first.capture.same_camera(second.capture):
        return 0  # Nothing tells how the two cameras' balances differ.
    pause = first.capture.seconds_from(second.capture)
    if pause is None:
        return _ALLOWANCE_UNTIMED[link.is_near and is_ordered]
    allowance = float(np.interp(pause, list(_ALLOWANCE_BY_PAUSE), list(_ALLOWANCE_BY_PAUSE.values())))
    return allowance if _exposure_held(first, second) else allowance / 2


def _join_lone_charts(looks: Sequence[Look], order: Sequence[int], groups: Groups) -> None:
    """A close-up of a chart looks like nothing else. It was taken for the photos next to it, usually those after."""
    lone = {scene for scene in set(groups.of) if all(looks[index].measured for index in scene.members)}
    charted = {groups.of[index] for index, look in enumerate(looks) if look.measured}
    for position, index in enumerate(order):
        if groups.of[index] not in lone:
            continue
        capture, pauses = looks[index].capture, {}
        for other in [*order[position + 1 : position + 2], *order[max(0, position - 1) : position]]:
            pause = capture.seconds_from(looks[other].capture) or 0
            fits = groups.of[other] not in charted and groups.degrees_apart(Link(index, other, True)) < _MOST_FROM_CHART
            if fits and pause < links.LONGEST_PAUSE and capture.same_camera(looks[other].capture):
                pauses[other] = pause
        if pauses:
            lone.remove(groups.of[index])
            groups.join(Link(index, min(pauses, key=pauses.__getitem__), is_near=True))
            charted.add(groups.of[index])

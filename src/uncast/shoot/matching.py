"""Give photos that were taken under one light the corrections that make them match."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from uncast import api
from uncast.colour.spaces import ColourSpace
from uncast.core.averaging import consensus, mean
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.shoot import balances, links
from uncast.shoot.looks import Look
from uncast.shoot.overlap import FROM_CONES, Overlap, degrees, gains_between

_ROUNDS = 5
_LEAST_PROGRESS = 0.75
"""The most that a round of matching may leave of the difference before it."""


def consistent(looks: Sequence[Look], scenes: Sequence[int]) -> list[Illuminant]:
    """For each photo, its scene's light as its own camera left it. `scenes` is what `scenes.group` gives."""
    members = defaultdict(list)
    for index, scene in enumerate(scenes):
        members[scene].append(index)
    lights: dict[int, Illuminant] = {}
    for indices in members.values():
        lights.update(zip(indices, _matched([looks[index] for index in indices]), strict=True))
    return [lights[index] for index in range(len(looks))]


def shared(looks: Sequence[Look]) -> list[Illuminant]:
    """One light for all. It is the same for each if they are of one kind, and else as each one's camera left it."""
    if len({kind(look.light) for look in looks}) == 1:
        measured = [look.measured for look in looks if look.measured]
        return [consensus(measured or [look.light for look in looks])] * len(looks)
    return consistent(looks, [1] * len(looks))


def carried(looks: Sequence[Look], reference: Look) -> list[Illuminant]:
    """The light of `reference` for other photos, which may be RAW where it is finished or the other way round.

    A photo that nothing relates to the reference gets its light as it is, and is refused when that is applied.
    """
    is_other = [_is_raw(look.light) != _is_raw(reference.light) for look in looks]
    if not any(is_other):
        return [reference.light] * len(looks)
    everything = [reference, *looks]
    own, *others = balances.of(everything, links.Overlaps(links.between(everything)))
    light = replace(own.undone(reference.light), greys=None)
    return [
        balance.redone(light, look.swatch.space) if differs and balance.basis == own.basis else reference.light
        for look, balance, differs in zip(looks, others, is_other, strict=True)
    ]


def kind(light: Illuminant) -> tuple[bool, bool]:
    """Lights of one kind can be applied to each other's photos as they are."""
    return _is_raw(light), light.to_srgb is None


def _is_raw(light: Illuminant) -> bool:
    return light.encoding == "raw"


def _matched(looks: Sequence[Look]) -> list[Illuminant]:
    if len(looks) == 1:
        return [looks[0].measured or looks[0].light]
    overlaps = links.Overlaps(links.between(looks))
    known = balances.of(looks, overlaps)
    voters = defaultdict(list)
    for look, balance in zip(looks, known, strict=True):
        voters[balance.basis].append((look, balance))
    pooled = {basis: _pooled(pairs) for basis, pairs in voters.items()}
    lights = [_own(*pooled[balance.basis], look, balance) for look, balance in zip(looks, known, strict=True)]
    # Three gains only approximate a change of balance, so finished photos that overlap are matched by their results.
    # That starts from a chart, or else from the photo with the least cast, whose correction is the most exact.
    settled = {index for index, look in enumerate(looks) if _is_raw(look.light) or look.swatch.is_grey}
    for start in sorted(range(len(looks)), key=lambda i: (not looks[i].measured, degrees(lights[i].in_space().rgb))):
        if start in settled:
            continue
        settled.add(start)
        for origin, index, shared in overlaps.outwards([start], settled):
            lights[index] = _matching(lights[origin], shared, looks[index].swatch.space)
            settled.add(index)
    return lights


def _matching(light: Illuminant, shared: Overlap, space: ColourSpace) -> Illuminant:
    """The light that gives the second photo of an overlap the colours that `light` gives the first."""

    def corrected(spots: np.ndarray, by: Illuminant) -> np.ndarray:
        return api.correct_image(Image(spots[None]), Edit(), by).pixels[0] / 255

    if degrees(shared.gains) > balances.NOISE:
        goal, gains = corrected(shared.spots[0], light), shared.gains
        light, least = replace(light.in_space(FROM_CONES), greys=None), np.inf
        for _ in range(_ROUNDS):
            trial = replace(light, map=light.map * gains)
            gains = gains_between(goal, corrected(shared.spots[1], trial))
            if degrees(gains) > _LEAST_PROGRESS * least:  # Under a deep cast, the light could wander far for nothing.
                break
            light, least = trial, degrees(gains)
    return replace(light.seen_in(space), encoding=space.encoding)


def _pooled(voters: Sequence[tuple[Look, balances.Balance]]) -> tuple[Illuminant, balances.Balance | None]:
    """Charts decide where there are any, and the balance of the first is given. Otherwise confidence is the weight."""
    if measured := [(balance.undone(look.measured), balance) for look, balance in voters if look.measured]:
        return mean([light for light, _ in measured]), measured[0][1]
    votes = [balance.undone(look.light) for look, balance in voters]
    trust = [look.trust + 1e-6 for look, _ in voters]
    return replace(consensus(votes, trust), confidence=mean(votes, trust).confidence), None


def _own(light: Illuminant, charted: balances.Balance | None, look: Look, balance: balances.Balance) -> Illuminant:
    """A chart's ramp of greys holds only for photos that were balanced as its own was."""
    is_like_chart = charted is not None and np.array_equal(charted.gains, balance.gains)
    return balance.redone(light if is_like_chart else replace(light, greys=None), look.swatch.space)

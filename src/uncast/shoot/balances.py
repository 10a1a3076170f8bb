"""Work out what each photo's camera did, so that lights can be compared across photos.

A RAW's light is the scene's. A finished photo's is only what its camera left: the scene's light over the camera's
*balance*. That balance is not recorded in any common way, but where two photos overlap, the change in it can be seen.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from uncast.colour.spaces import ColourSpace
from uncast.core.illuminant import Illuminant
from uncast.shoot.links import LONGEST_PAUSE, Overlaps
from uncast.shoot.looks import Look
from uncast.shoot.overlap import FROM_CONES, WHITE, degrees

SCENE, FINISHED = "scene", "finished"
NOISE = 0.8
"""Degrees. A smaller change of balance is taken for none, so that errors do not add up along a run of photos."""
_NOISE_OF_RENDERING = 2.0
"""The same between a RAW and a finished photo, whose colours are rendered differently."""


@dataclass(frozen=True, eq=False)
class Balance:
    basis: str
    """Lights can be compared only between photos with the same basis: `SCENE` where the scene's own light is known,
    `FINISHED` where balances are known only against each other, or else the name of a sensor with unknown colours."""
    gains: np.ndarray
    """The light that the camera took for white, in cone space."""

    def undone(self, light: Illuminant) -> Illuminant:
        """A photo's light, in the terms of the basis."""
        if light.to_srgb is None:
            return light
        in_cones = light.pooled().in_space(FROM_CONES)
        return in_cones if light.encoding == "raw" else replace(in_cones, map=in_cones.map * self.gains)

    def redone(self, light: Illuminant, space: ColourSpace) -> Illuminant:
        """The inverse of `undone`, for a photo in `space`."""
        if not space.is_sensor:
            light = replace(light, map=light.map / self.gains)
        return replace(light.seen_in(space), encoding=space.encoding)


def recorded(look: Look) -> Balance | None:
    """The balance of sensor RGB, as `pictures.as_taken` renders it. None for a finished photo."""
    image = look.swatch
    if image.encoding != "raw":
        return None
    if image.to_srgb is None:
        return Balance(f"sensor {look.capture.model!r}", WHITE)
    if image.as_shot is None:
        return Balance(SCENE, WHITE)
    gains = Illuminant(image.as_shot).measured_in(image.space).in_space(FROM_CONES).rgb
    return Balance(SCENE, gains / gains[1])


def of(looks: Sequence[Look], overlaps: Overlaps) -> list[Balance]:
    """Each photo's balance."""
    raws = {index: balance for index, look in enumerate(looks) if (balance := recorded(look))}

    def spread(gains: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
        for origin, index, shared in overlaps.outwards(list(gains), raws):
            is_real = degrees(shared.gains) > (_NOISE_OF_RENDERING if origin in raws else NOISE)
            gains[index] = gains[origin] / shared.gains if is_real else gains[origin]
        return gains

    anchors = {index: balance.gains for index, balance in raws.items() if balance.basis == SCENE}
    nearest = _NearestRaw(looks, anchors)
    known = {index: Balance(SCENE, value) for index, value in spread(anchors).items()} | raws
    for index in range(len(looks)):
        if index in known:
            continue
        gains = spread({index: WHITE})
        if (twin := nearest.to(index)) is not None:  # A camera balances its JPEG as it notes in its RAW.
            basis, start = SCENE, raws[twin].gains
        else:  # Photos that do not overlap these are taken to have their usual balance.
            basis, start = FINISHED, 1 / np.median(list(gains.values()), axis=0)
        known |= {member: Balance(basis, start * value) for member, value in gains.items() if member not in known}
    return [known[index] for index in range(len(looks))]


class _NearestRaw:
    """Finds the RAW that a photo's camera took closest in time."""

    def __init__(self, looks: Sequence[Look], raws: Iterable[int]) -> None:
        self._looks = looks
        self._by_model: dict[bytes, list[tuple[float, int]]] = defaultdict(list)
        for time, index in sorted((time, i) for i in raws if (time := looks[i].capture.time) is not None):
            self._by_model[looks[index].capture.model].append((time, index))

    def to(self, index: int) -> int | None:
        capture = self._looks[index].capture
        if capture.time is None:
            return None
        raws = self._by_model[capture.model]
        at = bisect.bisect(raws, (capture.time, 0))
        either_side = [(abs(time - capture.time), raw) for time, raw in raws[max(0, at - 1) : at + 1]]
        pause, raw = min(either_side, default=(np.inf, 0))
        return raw if pause <= LONGEST_PAUSE and capture.same_camera(self._looks[raw].capture) else None

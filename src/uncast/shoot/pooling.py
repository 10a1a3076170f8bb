"""Look at every photo of a shoot before any is given its light."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from uncast import api
from uncast.api.sources import Source, about
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.errors import UncastError, UsageError
from uncast.shoot import looks, matching, scenes
from uncast.shoot.looks import Look
from uncast.shoot.options import Listener
from uncast.shoot.places import is_clip, is_raw, locate
from uncast.shoot.plan import Plan
from uncast.shoot.pool import Pool, open_pool
from uncast.shoot.survey import Survey, look_at, look_at_file

_NO_CHART = "no colour chart was found in any of the photos"


class SceneLight(NamedTuple):
    scene: int
    """Scenes are numbered from 1, in the order that they were shot."""
    light: Illuminant
    """The scene's light as this photo's camera left it, ready for `correct`."""


def estimate_consistent(sources: Iterable[Source], method: api.Method = "auto", **options: Any) -> list[SceneLight]:
    """Group photos into scenes, and give each scene one light. Takes the options of `estimate`.

    The result has an entry for each source, in order. With `chart=True`, a frame that shows a chart sets its scene.
    """
    if isinstance(sources, str | bytes) or not isinstance(sources, Iterable):
        raise UsageError("estimate_consistent takes a list of photos")
    if {"strength", "warmth"} & options.keys():
        raise UsageError("strength and warmth are options of correct, and do nothing to an estimate")
    edit = Edit.of(method, **options)
    if edit.gives_light or edit.local:
        raise UsageError("a scene's one light is found in its photos, so it takes no given light and no local")

    def look_at_source(source: Source) -> Look:
        with about(source):
            return look_at(api.opened(source, edit), edit)

    seen = []
    with open_pool(sys.maxsize) as pool:
        for _, look in pool.map(look_at_source, sources, ordered=True):
            if isinstance(look, UncastError):
                raise look
            seen.append(look)
    if edit.chart and not any(look.measured for look in seen):
        raise UncastError(_NO_CHART)
    numbers = scenes.group(seen)
    return list(map(SceneLight, numbers, matching.consistent(seen, numbers), strict=True))


def pool_lights(plan: Plan, photos: Sequence[str], edit: Edit, by_scene: bool, pool: Pool, listener: Listener) -> None:
    """Put in `plan` one light for each scene, or else one for all."""
    is_mixed = len(set(map(is_raw, photos))) > 1
    plan.looks = _look_at_all(photos, edit, by_scene or is_mixed, pool, listener)
    seen = list(plan.looks.values())
    if not photos:
        raise UncastError("there are no photos to take a light from; --lock holds one for each shot of a clip")
    if not seen:
        return
    if edit.chart and not any(look.measured for look in seen):
        raise UncastError(_NO_CHART)
    if by_scene:
        numbers = scenes.group(seen)
        plan.scenes = dict(zip(plan.looks, numbers, strict=True))
        lights = matching.consistent(seen, numbers)
        charted = {number for number, look in zip(numbers, seen, strict=True) if look.measured}
        if edit.chart and (others := sorted(set(numbers) - charted)):
            listener.say(f"no chart in scene {', '.join(map(str, others))}: the light there is estimated")
    else:
        if seen[0].content is None and len({matching.kind(look.light) for look in seen}) > 1:
            plan.looks = _look_at_all(photos, edit, True, pool, listener)  # The names did not tell of a mixture.
        lights = matching.shared(list(plan.looks.values()))
    _give(plan, lights, edit)
    clips = [source for source in plan.batch if is_clip(source)]
    if by_scene:
        plan.batch |= dict.fromkeys(clips, replace(edit, chart=False))
    else:
        finished = next((light for light in lights if light.encoding != "raw"), lights[0])
        plan.batch |= dict.fromkeys(clips, edit.with_light(finished))


def carry_reference(plan: Plan, photos: Sequence[str], edit: Edit, pool: Pool, listener: Listener) -> None:
    """Put in `plan` the light of a RAW reference for finished photos, or the other way round."""
    assert edit.reference is not None
    with about(edit.reference):
        image = api.opened(edit.reference, edit)
        reference = looks.look(image, api.find_light(image, replace(edit, reference=None)))
    reading = Edit(encoding=edit.encoding, black=edit.black, white=edit.white)
    plan.looks = _look_at_all(photos, reading, True, pool, listener)
    _give(plan, matching.carried(list(plan.looks.values()), reference), edit)


def _give(plan: Plan, lights: Sequence[Illuminant], edit: Edit) -> None:
    edits = {light: edit.with_light(light) for light in set(lights)}
    plan.batch |= {source: edits[light] for source, light in zip(plan.looks, lights, strict=True)}


def _look_at_all(photos: Sequence[str], edit: Edit, compared: bool, pool: Pool, listener: Listener) -> dict[str, Look]:
    tasks = (Survey(locate(photo), edit) for photo in photos)
    seen = {}
    for done, (task, look) in enumerate(pool.map(partial(look_at_file, compared), tasks, ordered=True), 1):
        listener.progress("estimating", done, len(photos))
        if not isinstance(look, UncastError):
            seen[task.source.address] = look
    return seen

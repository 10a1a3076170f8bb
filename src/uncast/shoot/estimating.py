"""`uncast estimate` from start to end."""

import importlib.util
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from uncast import api
from uncast.core.edit import Edit
from uncast.errors import UncastError
from uncast.io.registry import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from uncast.shoot import runner
from uncast.shoot.exports import Exports
from uncast.shoot.options import Listener, Reviewing, Running, Saving, Together
from uncast.shoot.places import is_clip, locate
from uncast.shoot.plan import Plan
from uncast.shoot.planning import Planner
from uncast.shoot.pool import Pool
from uncast.shoot.sources import addresses, find
from uncast.shoot.survey import Seen, Survey, survey_file

SHARED = "shared"
"""The name of the one row of `--shared`."""


@dataclass(frozen=True)
class Row:
    file: str
    seen: Seen
    scene: int | None = None
    shot: int | None = None
    cube: str | None = None


class Estimation:
    """Making one checks the options and finds the files, and `run` does the work."""

    def __init__(
        self,
        sources: Sequence[str],
        edit: Edit,
        together: Together,
        saving: Saving,
        reviewing: Reviewing,
        running: Running,
    ) -> None:
        self._together, self._reviewing, self._running = together, reviewing, running
        self._sources = addresses(sources, absolute=bool(running.cluster))
        self._planner = Planner(edit, together)
        # Clips in a folder are passed over where they could only fail, or could only get in the way.
        is_for_photos = together.shared or saving.save or saving.map or saving.editor
        takes_clips = not is_for_photos and importlib.util.find_spec("av")
        self._found = find(self._sources, {*PHOTO_SUFFIXES, *(VIDEO_SUFFIXES if takes_clips else ())})
        self._exports = Exports(saving, self._found.files, together.shared, reviewing.dry_run, bool(running.cluster))
        self.names = [str(locate(source)) for source in self._found.files]
        self.has_clips = any(map(is_clip, self._found.files))
        if reviewing.report:
            from uncast.shoot import review

            review.check_target(reviewing.report)

    def run(self, listener: Listener, show: Callable[[Row], None]) -> int:
        """Show a row for each photo or shot, in order, and count the files that failed."""
        found, held = self._found, []
        found.report(self._sources, listener.say, applies_edits=bool(self._together.edits))
        self._exports.report(listener.say)
        failed = len(found.errors)
        with runner.pool_for(found.files, self._running) as pool:
            plan = self._planner.plan(found.files, pool, listener)
            is_one_light = self._together.shared and len({plan.batch[source] for source in plan.looks}) == 1
            for source, result in self._survey(plan, pool, listener):
                try:
                    if isinstance(result, UncastError):
                        raise result
                    if is_one_light and source in plan.looks:
                        held += result
                    else:
                        self._finish(source, result, plan.batch[source], plan.scenes.get(source), show)
                except UncastError as error:
                    failed += 1
                    listener.say(str(error))
            if held:
                move = statistics.fmean(seen.move or 0 for seen in held)
                self._finish(SHARED, [replace(held[0], move=move)], plan.batch[next(iter(plan.looks))], None, show)
            if self._reviewing.report:
                from uncast.shoot import review

                review.write(self._reviewing.report, plan, found.files, pool, listener)
        return failed

    def _finish(
        self, source: str, seen: list[Seen], edit: Edit, scene: int | None, show: Callable[[Row], None]
    ) -> None:
        cubes = self._exports.save(source, seen, edit)
        for number, (each, cube) in enumerate(zip(seen, cubes, strict=True), 1):
            show(Row(str(locate(source)), each, scene, number if each.seconds else None, cube))

    def _survey(self, plan: Plan, pool: Pool, listener: Listener) -> Iterator[tuple[str, list[Seen] | UncastError]]:
        """A photo that the plan has looked at is read again only to write its map or sidecar."""

        def on_frame(label: str, done: int, total: int) -> None:
            pool.check()
            if len(plan.batch) == 1:
                listener.progress(label, done, total)

        told, exports = on_frame if pool.shares_memory else None, self._exports
        tasks = {
            source: Survey(locate(source), edit, exports.picture_for(source), exports.editor_for(source), told)
            for source, edit in plan.batch.items()
        }
        tasks = {
            source: task for source, task in tasks.items() if source not in plan.looks or task.picture or task.editor
        }
        results = pool.map(survey_file, tasks.values(), ordered=True)
        for done, (source, edit) in enumerate(plan.batch.items(), 1):
            if source in tasks:
                yield source, next(results)[1]
            else:
                look = plan.looks[source]
                try:
                    yield source, [Seen.of(look, api.find_light(look.swatch, edit), edit)]
                except UncastError as error:
                    yield source, UncastError(f"{locate(source)}: {error}")
            listener.progress("estimating", done, len(plan.batch))

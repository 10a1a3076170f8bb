"""`uncast estimate` from start to end."""

import importlib.util
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from uncast import api
from uncast.core.edit import Edit
from uncast.errors import UncastError, UsageError, naming
from uncast.io.registry import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from uncast.shoot import review, runner
from uncast.shoot.exports import SHARED, Exports
from uncast.shoot.options import Listener, Reviewing, Running, Saving, Together
from uncast.shoot.pipe import staged
from uncast.shoot.places import PIPE, is_clip, locate
from uncast.shoot.plan import Plan
from uncast.shoot.planning import Planner
from uncast.shoot.pool import Pool
from uncast.shoot.sources import Found, addresses, find
from uncast.shoot.survey import Seen, survey_file
from uncast.shoot.words import count

LIKELY = 0.5


@dataclass(frozen=True)
class Row:
    file: str
    seen: Seen
    scene: int | None = None
    shot: int | None = None
    cube: str | None = None


@contextmanager
def estimation_of(
    sources: Sequence[str],
    edit: Edit,
    together: Together,
    saving: Saving,
    reviewing: Reviewing,
    running: Running,
    listener: Listener,
) -> Iterator[Estimation]:
    """Check the options and find the files."""
    if PIPE in sources:
        if saving.editor:
            raise UsageError("a sidecar lies beside its photo, so it needs a file and not a pipe")
        with (
            staged(sources, "", listener) as (files, _, told),
            estimation_of(files, edit, together, saving, reviewing, Running(), told) as estimation,
        ):
            yield replace(estimation, is_piped=True)
        return
    sources = addresses(sources, absolute=bool(running.cluster))
    planner = Planner(edit, together)
    # Clips in a folder are passed over where they could only fail.
    is_for_photos = together.shared or saving.save or saving.map or saving.editor
    takes_clips = not is_for_photos and importlib.util.find_spec("av")
    found = find(sources, {*PHOTO_SUFFIXES, *(VIDEO_SUFFIXES if takes_clips else ())})
    found.report(sources, listener.say, applies_edits=bool(together.edits))
    exports = Exports(saving, found.files, together.shared, reviewing.dry_run, bool(running.cluster))
    exports.report(listener.say)
    if reviewing.report:
        review.check_target(reviewing.report)
    with runner.pool_for(found.files, running) as pool:
        yield Estimation(found, planner, exports, pool, listener, together.shared, reviewing.report)


@dataclass(frozen=True)
class Estimation:
    found: Found
    planner: Planner
    exports: Exports
    pool: Pool
    listener: Listener
    is_shared: bool
    report: str | None
    is_piped: bool = False

    @property
    def names(self) -> list[str]:
        return list(map(self._name, self.found.files))

    @property
    def has_clips(self) -> bool:
        return any(map(is_clip, self.found.files))

    def run(self, show: Callable[[Row], None]) -> int:
        """Show a row for each photo or shot, in order, and count the files that failed."""
        failed, mixed, sidecars, sharing = len(self.found.errors), 0, 0, []
        plan = self.planner.plan(self.found.files, self.pool, self.listener)
        edits = {plan.batch[source] for source in plan.looks}
        for done, (source, result) in enumerate(self._survey(plan), 1):
            self.listener.progress("estimating", done, len(plan.batch))
            try:
                if isinstance(result, UncastError):
                    raise result
                sidecars += any(seen.sidecar for seen in result)
                if self.is_shared and len(edits) == 1 and source in plan.looks:
                    sharing += result
                    continue
                rows = self._rows(source, result, plan.batch[source], plan.scenes.get(source))
            except UncastError as error:
                failed += 1
                self.listener.say(str(error))
                continue
            for row in rows:
                show(row)
            mixed += any(map(_would_gain_from_map, result))
        if sidecars:
            self.listener.say(f"wrote {count(sidecars, 'sidecar')}")
        if mixed:
            self.listener.say(
                f"probably under more than one light: {mixed} of {len(plan.batch)}; --local may do better"
            )
        if sharing:
            move = statistics.fmean(seen.move or 0 for seen in sharing)
            show(*self._rows(SHARED, [replace(sharing[0], move=move)], edits.pop(), None))
        if self.report:
            review.write(self.report, plan, self.found.files, self.pool, self.listener)
        return failed

    def _name(self, source: str) -> str:
        return PIPE if self.is_piped else str(locate(source))

    def _rows(self, source: str, seen: list[Seen], edit: Edit, scene: int | None) -> list[Row]:
        cubes = self.exports.save(source, seen, edit)
        return [
            Row(self._name(source), each, scene, shot if each.seconds else None, cube)
            for shot, (each, cube) in enumerate(zip(seen, cubes, strict=True), 1)
        ]

    def _survey(self, plan: Plan) -> Iterator[tuple[str, list[Seen] | UncastError]]:
        """A photo that the plan has looked at is read again only to write its map or sidecar."""
        told = self.pool.stoppable(self.listener.progress if len(plan.batch) == 1 else None)
        tasks = {}
        for source, edit in plan.batch.items():
            task = self.exports.survey(source, edit)
            if source not in plan.looks or task.picture or task.editor:
                tasks[source] = replace(task, progress=told)
        results = self.pool.map(survey_file, tasks.values(), ordered=True)
        for source in plan.batch:
            yield source, next(results)[1] if source in tasks else _from_look(source, plan)


def _would_gain_from_map(seen: Seen) -> bool:
    return seen.light.is_global and (seen.light.summary().get("mixed") or 0) > LIKELY


def _from_look(source: str, plan: Plan) -> list[Seen] | UncastError:
    look, edit = plan.looks[source], plan.batch[source]
    try:
        with naming(locate(source)):
            return [Seen.of(look, api.find_light(look.swatch, edit), edit)]
    except UncastError as error:
        return error

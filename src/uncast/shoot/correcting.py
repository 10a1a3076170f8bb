"""`uncast correct` from start to end."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from uncast.core.edit import Edit
from uncast.errors import UsageError
from uncast.io.registry import PHOTO_SUFFIXES, VIDEO_SUFFIXES
from uncast.shoot import destination as destinations
from uncast.shoot import runner
from uncast.shoot.options import Listener, Reviewing, Running, Together, Writing
from uncast.shoot.places import PIPE, locate
from uncast.shoot.planning import Planner
from uncast.shoot.sources import addresses, find
from uncast.shoot.tasks import Status


@dataclass
class Tally:
    is_folder: bool = False
    counts: Counter[Status] = field(default_factory=Counter)
    ignored: int = 0
    scenes: int = 0


def correct_shoot(
    sources: Sequence[str],
    output: str,
    edit: Edit,
    together: Together,
    writing: Writing,
    reviewing: Reviewing,
    running: Running,
    listener: Listener,
    show: Callable[[runner.Outcome, int | None], None] | None = None,
) -> Tally:
    """`show` is given each outcome with its scene, in the sources' order."""
    if PIPE in (*sources, output):
        from uncast.shoot import pipe

        if reviewing.dry_run or reviewing.report:
            raise UsageError("--dry-run and --report are for files, not pipes")
        with pipe.staged(sources, output, listener) as (files, target, told):
            tally = correct_shoot(files, target, edit, together, writing, reviewing, Running(), told, show)
        return replace(tally, is_folder=False)
    sources = addresses(sources, absolute=bool(running.cluster))
    planner = Planner(edit, together)
    destination = destinations.choose(sources, output, writing, absolute=bool(running.cluster))
    protected = tuple(os.fspath(file) for file in (edit.reference, edit.mask) if isinstance(file, str | Path))
    destination = replace(destination, protected=protected, dry_run=reviewing.dry_run)
    if reviewing.report:
        from uncast.shoot import review

        review.check_target(reviewing.report)
    found = find(sources, {*PHOTO_SUFFIXES, *VIDEO_SUFFIXES}, destination.path)
    found.report(sources, listener.say, applies_edits=bool(together.edits))
    tally = Tally(destination.is_folder, Counter({"failed": len(found.errors)}), found.ignored)
    with runner.pool_for(found.files, running) as pool:
        plan = planner.plan(found.files, pool, listener)
        scenes = {str(locate(source)): scene for source, scene in plan.scenes.items()}
        tally.scenes = len(set(scenes.values()))
        listener.progress("correcting", 0, len(found.files))
        frames = listener.progress if len(found.files) == 1 else None
        outcomes = runner.correct_all(plan.batch, found.files, destination, pool, frames, ordered=bool(show))
        for done, outcome in enumerate(outcomes, 1):
            tally.counts[outcome.status] += 1
            if outcome.error or outcome.left_out:
                listener.say(str(outcome.error or f"{outcome.output}: left out {', '.join(outcome.left_out)}"))
            if show:
                show(outcome, scenes.get(outcome.source))
            listener.progress("correcting", done, len(found.files))
        if reviewing.report:
            review.write(reviewing.report, plan, found.files, pool, listener)
    return tally

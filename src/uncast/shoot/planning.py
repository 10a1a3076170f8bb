"""Decide each file's `Edit`, where that depends on the other files."""

from collections.abc import Collection
from pathlib import Path

from uncast import api
from uncast.core.edit import Edit
from uncast.errors import UsageError
from uncast.shoot import urls
from uncast.shoot.options import Listener, Together
from uncast.shoot.places import is_clip, is_raw, locate
from uncast.shoot.plan import Plan
from uncast.shoot.pool import Pool
from uncast.shoot.sources import EDITS_NAME


class Planner:
    """Making one fails on whatever would fail for every file."""

    def __init__(self, edit: Edit, together: Together) -> None:
        check(edit, together)
        self._asked, self._together = edit, together
        self._edit = api.prepared(edit)
        self._saved = _saved_edits(together.edits) if together.edits else {}

    def plan(self, sources: Collection[str], pool: Pool, listener: Listener) -> Plan:
        plan = Plan(dict.fromkeys(sources, self._edit))
        photos = [source for source in sources if not is_clip(source)]
        reference = self._asked.reference
        if self._together.consistent or self._together.shared:
            from uncast.shoot import pooling

            pooling.pool_lights(plan, photos, self._edit, self._together.consistent, pool, listener)
        elif reference is not None and any(is_raw(photo) != is_raw(str(reference)) for photo in photos):
            from uncast.shoot import pooling

            pooling.carry_reference(plan, photos, self._asked, pool, listener)
        if self._together.edits:
            self._apply_saved(plan, listener)
        return plan

    def _apply_saved(self, plan: Plan, listener: Listener) -> None:
        edits = {source: self._saved.get(Path(locate(source).canonical())) for source in plan.batch}
        if not any(edits.values()):
            listener.say(f"{self._together.edits}: holds no edit for any of these photos")
        for source, edit in edits.items():
            if edit:
                plan.batch[source] = edit
                plan.looks.pop(source, None)


def check(edit: Edit, together: Together) -> None:
    """Refuse options that exclude each other."""
    if together.shared and together.consistent:
        raise UsageError("choose one of --shared and --consistent")
    option = "--shared" if together.shared else "--consistent" if together.consistent else ""
    if option and edit.gives_light:
        raise UsageError(f"choose one of --reference, --light, --kelvin and {option}")
    if option and edit.local:
        raise UsageError(f"{option} gives several photos one light, so it cannot go with --local")
    for name in ("method", "mask", "reference", "light"):
        if urls.is_url(str(getattr(edit, name))):
            raise UsageError(f"--{name} takes a local file; only sources and destinations may be URLs")


def _saved_edits(path: Path) -> dict[Path, Edit]:
    from uncast.shoot import edits

    return edits.load(path / EDITS_NAME if path.is_dir() else path)

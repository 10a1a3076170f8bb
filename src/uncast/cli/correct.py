"""`uncast correct`"""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from uncast.cli.options import EditOptions, Reviewing, Running, Together, Writing, edit_of
from uncast.cli.terminal import printable, progress, say
from uncast.shoot.options import Listener
from uncast.shoot.words import count

if TYPE_CHECKING:
    from uncast.shoot.correcting import Tally
    from uncast.shoot.runner import Outcome

_WORDS = {"changed": "corrected", "unchanged": "left alone", "skipped": "already done", "failed": "failed"}


def correct(
    sources: Annotated[list[str], Parameter(name="SRC")],
    /,
    *,
    output: Annotated[str, Parameter(alias="-o")],
    edit: EditOptions = None,
    together: Together | None = None,
    writing: Writing | None = None,
    reviewing: Reviewing | None = None,
    running: Running | None = None,
) -> int:
    """Remove the colour cast from photos, folders and video.

    Args:
        sources: Files, folders and URLs, or - for standard input.
        output: A file for one source, a folder that mirrors the sources' names and tree, or - for standard output.
    """
    from uncast.shoot.correcting import correct_shoot

    together, reviewing = together or Together(), reviewing or Reviewing()
    show = _Table(reviewing.dry_run) if reviewing.dry_run or (together.consistent and output != "-") else None
    with progress() as report:
        settings = edit_of(edit), together, writing or Writing(), reviewing, running or Running()
        tally = correct_shoot(sources, output, *settings, Listener(say, report), show)
    if tally.is_folder or tally.counts["skipped"] or reviewing.dry_run:
        say(_summary(tally) + ("; this was a dry run" if reviewing.dry_run else ""))
    return int(tally.counts["failed"] > 0)


class _Table:
    """A line for each file. Names come last, so that the columns line up without waiting for the longest."""

    def __init__(self, has_moves: bool) -> None:
        self._has_moves, self._has_header = has_moves, False

    def __call__(self, outcome: Outcome, scene: int | None) -> None:
        if not self._has_header:
            self._print("scene", "result", "move", "file")
            self._has_header = True
        move = "-" if outcome.move is None else f"{outcome.move:.1f}"
        self._print(str(scene or "-"), _WORDS[outcome.status], move, f"{outcome.source} -> {outcome.output}")

    def _print(self, scene: str, result: str, move: str, names: str) -> None:
        moves = [move.rjust(5)] if self._has_moves else []
        print(scene.rjust(5), result.ljust(12), *moves, printable(names), sep="  ")


def _summary(tally: Tally) -> str:
    counts = tally.counts
    summary = f"{counts['changed']} corrected, {counts['unchanged']} left alone, "
    summary += f"{counts['skipped']} skipped as already done, {counts['failed']} failed"
    if tally.scenes:
        summary += f"; {count(tally.scenes, 'scene')}"
    if tally.ignored:
        summary += f"; {count(tally.ignored, 'other file')} ignored"
    return summary

"""`uncast estimate`"""

from typing import Annotated

from cyclopts import Parameter

from uncast.cli.options import EditOptions, Reviewing, Running, Saving, Together, edit_of
from uncast.cli.terminal import progress, say
from uncast.errors import UsageError
from uncast.shoot.options import Listener


def estimate(
    sources: Annotated[list[str], Parameter(name="SRC")],
    /,
    *,
    json: bool = False,
    csv: bool = False,
    edit: EditOptions = None,
    together: Together | None = None,
    saving: Saving | None = None,
    reviewing: Reviewing | None = None,
    running: Running | None = None,
) -> int:
    """Print the colour of the light in photos and clips, and hand it to an editor.

    Args:
        sources: Files, folders and URLs, or - for standard input.
        json: Print a JSON list.
        csv: Print CSV.
    """
    from uncast.cli.rows import Printer
    from uncast.shoot.estimating import estimation_of

    if json and csv:
        raise UsageError("choose one of --json and --csv")
    together, saving = together or Together(), saving or Saving()
    style = "json" if json else "csv" if csv else "table"
    settings = edit_of(edit), together, saving, reviewing or Reviewing(), running or Running()
    with progress() as report, estimation_of(sources, *settings, Listener(say, report)) as estimation:
        printer = Printer(style, estimation.names, together.consistent, estimation.has_clips, bool(saving.cube))
        failed = estimation.run(printer.row)
    printer.close()
    return int(failed > 0)

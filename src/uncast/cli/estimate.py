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
        sources: Files, folders and URLs.
        json: Print a JSON list.
        csv: Print CSV.
    """
    from uncast.cli.rows import Printer
    from uncast.shoot.estimating import Estimation

    if json and csv:
        raise UsageError("choose one of --json and --csv")
    together, saving = together or Together(), saving or Saving()
    estimation = Estimation(sources, edit_of(edit), together, saving, reviewing or Reviewing(), running or Running())
    style = "json" if json else "csv" if csv else "table"
    printer = Printer(style, estimation.names, together.consistent, estimation.has_clips, bool(saving.cube))
    with progress() as report:
        failed = estimation.run(Listener(say, report), printer.row)
    printer.close()
    return int(failed > 0)

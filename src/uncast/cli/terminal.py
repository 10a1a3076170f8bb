"""Messages, progress bars and tables."""

import sys
import time
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from uncast.shoot.options import Progress
from uncast.shoot.urls import redacted

QUIET_SECONDS = 30
_SPACE = "Zs"
"""Unicode's category of spaces, which `isprintable` refuses but for the plain one."""


def printable(text: str) -> str:
    """With control characters spelled out, so that a file's name cannot break a line or steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == _SPACE else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(f"uncast: {printable(redacted(message))}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[Progress]:
    """A function to tell what is happening, how much is done and the total: a bar, or a line now and then in a log.

    Work of a single step shows neither, and does not wait for the bar's library to load.
    """
    logged_at, bar = time.monotonic(), None

    def report(label: str, done: int, total: int) -> None:
        nonlocal logged_at, bar
        if total > 1 and sys.stderr.isatty():
            bar = bar or stack.enter_context(_bar())
            bar(label, done, total)
        elif time.monotonic() - logged_at > QUIET_SECONDS:
            say(f"{label}: {done} of {total}")
            logged_at = time.monotonic()

    with ExitStack() as stack:
        yield report


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    console = Console(stderr=True, soft_wrap=True)
    with bars.Progress(
        *columns, bars.TimeRemainingColumn(), console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda label, done, total: bar.update(task, description=printable(label), completed=done, total=total)


def aligned(cells: Sequence[str], widths: Sequence[int], left: int = 1) -> str:
    """One line of a table whose first `left` columns hold text."""
    pairs = enumerate(zip(map(printable, cells), widths, strict=True))
    return "  ".join(cell.ljust(width) if i < left else cell.rjust(width) for i, (cell, width) in pairs).rstrip()


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        print(aligned(row, widths, left))

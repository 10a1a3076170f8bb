"""Messages, progress bars and tables."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

QUIET_SECONDS = 30


def printable(text: str) -> str:
    """With control characters spelled out, so that a file's name cannot break a line or steer the terminal."""
    return "".join(c if c.isprintable() or c.isspace() > (c < "\xa0") else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    print(f"uncast: {printable(message)}", file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(show: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """A function to tell what is happening, how much is done and the total: a bar, or a line now and then in a log."""
    if not (show and sys.stderr.isatty()):
        last = time.monotonic()

        def log(label: str, done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > QUIET_SECONDS:
                say(f"{label}: {done} of {total}")
                last = time.monotonic()

        yield log
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    console = Console(stderr=True, soft_wrap=True)
    with bars.Progress(
        *columns, bars.TimeRemainingColumn(), console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda label, done, total: bar.update(task, description=label, completed=done, total=total)


def aligned(cells: Sequence[str], widths: Sequence[int], left: int = 1) -> str:
    """One line of a table whose first `left` columns hold text."""
    pairs = enumerate(zip(map(printable, cells), widths, strict=True))
    return "  ".join(cell.ljust(width) if i < left else cell.rjust(width) for i, (cell, width) in pairs).rstrip()


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        print(aligned(row, widths, left))

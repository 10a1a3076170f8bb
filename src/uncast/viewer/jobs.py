"""Long work in the background, which the page can watch and cancel."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from uncast.errors import UncastError, cause
from uncast.shoot.pool import Pool, open_pool
from uncast.shoot.words import some

MOST_CAUSES = 100


class Job:
    def __init__(self, title: str, total: int, work: Callable[[Job], str], stays: bool = False) -> None:
        """`work` counts in `done`, notes `problems` and `conflicts`, and gives a summary."""
        self.id, self.title, self.total, self.stays = os.urandom(6).hex(), title, total, stays
        self.done, self.summary, self.is_cancelled = 0, "", False
        self.problems: list[str] = []
        self.conflicts: list[dict[str, str]] = []
        """Each photo whose output would replace someone else's file, with that file."""
        self._pool: Pool | None = None
        self._thread = threading.Thread(target=self._run, args=[work])
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def cancel(self) -> None:
        self.is_cancelled = True
        if self._pool:
            self._pool.cancel()

    @contextmanager
    def pool(self) -> Iterator[Pool]:
        """Workers that stop when the job is cancelled."""
        with open_pool(self.total) as self._pool:
            if self.is_cancelled:
                self._pool.cancel()
            yield self._pool

    def report(self, shortened: Callable[[str], str]) -> dict[str, Any]:
        running = self.is_running  # First, so that a job which has ended is told whole.
        problems = _by_cause(map(shortened, self.problems[:]))
        figures = {name: getattr(self, name) for name in ("id", "title", "total", "done", "summary")}
        stays = self.stays or bool(problems)
        return figures | {"running": running, "problems": problems, "conflicts": self.conflicts[:], "stays": stays}

    def _run(self, work: Callable[[Job], str]) -> None:
        self.summary = f"{self.title} failed"
        try:
            self.summary = work(self)
        except (UncastError, OSError, MemoryError) as error:
            self.problems.append(cause(error))


def _by_cause(problems: Iterable[str]) -> list[str]:
    """Messages of the form "file: cause", with a line for each cause. The rarest come first, or they would be lost."""
    files = defaultdict(list)
    for problem in problems:
        name, separator, reason = problem.partition(": ")
        files[separator + reason].append(name)
    lines = [some(files[reason]) + reason for reason in sorted(files, key=lambda reason: len(files[reason]))]
    if len(lines) > MOST_CAUSES:
        return [*lines[:MOST_CAUSES], f"and {len(lines) - MOST_CAUSES} more"]
    return lines

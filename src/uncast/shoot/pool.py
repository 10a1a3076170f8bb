"""The one loop that spreads work over threads, processes or a Dask cluster."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, islice
from typing import Any

from uncast.core.bands import cores, using_cores
from uncast.errors import UncastError, UsageError, cause
from uncast.shoot.options import Progress

SMALL_PER_TASK = 16
"""Small files go together, since each step is quicker for many in a row, and so is the trip to another process."""
SMALL_PER_PROCESS = 150
"""The fewest small files that repay the start of a process."""
_WATCH_SECONDS = 0.25


class Cancelled(BaseException):
    """Unwinds a task that is no longer wanted. Like Ctrl-C, it passes through handlers of errors."""


def _attempt(
    work: Callable[[Any], Any], items: Sequence[Any], share: int, together: Callable[..., Any]
) -> list[object]:
    results = []
    with using_cores(share):
        for item in together(items):
            try:
                results.append(work(item))
            except UncastError as error:
                results.append(type(error)(str(error)))  # Without its traceback, which holds the pixels.
            except Exception as error:
                results.append(UncastError(f"{item}: {cause(error)}"))
    return results


class _Inline(Executor):
    """Runs each task at once in the caller's thread, where Ctrl-C can reach it."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(work(*arguments))
        except Cancelled as stop:
            future.set_exception(stop)
        return future


@dataclass(frozen=True)
class Pool:
    executor: Executor
    window: int
    """The most tasks in flight."""
    share: int = 1
    """The cores for each task."""
    per_task: int = 1
    """The items in each task."""
    shares_memory: bool = True
    """Whether tasks run in this process, so that they can be given callbacks."""
    watch: Callable[[], None] = lambda: None
    """Called while no task ends. It raises if none ever will."""
    _cancelled: threading.Event = field(default_factory=threading.Event)
    _stops: list[Cancelled] = field(default_factory=list)
    """Kept for what their tracebacks hold: freeing a clip's encoder takes seconds, which stopping must not wait for."""

    def cancel(self) -> None:
        """From any thread: start no more tasks, and stop those that are `stoppable`. `map` then ends."""
        self._cancelled.set()

    def stoppable(self, progress: Progress | None) -> Progress | None:
        """A callback for a long task, which passes on its progress and stops it once the pool is cancelled."""

        def told(label: str, done: int, total: int) -> None:
            if self._cancelled.is_set():
                self._stops.append(Cancelled())
                raise self._stops[-1]
            if progress:
                progress(label, done, total)

        return told if self.shares_memory else None

    def map[Item, Result](
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        ordered: bool = False,
        finished: Callable[[Item, Result], None] | None = None,
        together: Callable[[Sequence[Item]], Iterable[Item]] = list,
    ) -> Generator[tuple[Item, Result | UncastError]]:
        """Each item with its result or its error.

        `finished` hears of each result on any thread, even of one that comes after the caller was interrupted.
        `together` gets a task's items in the worker, and gives them back with any work done that is quicker for many.
        """
        waiting = batched(items, self.per_task, strict=False)
        flying: dict[Future[Any], tuple[Item, ...]] = {}
        try:
            while True:
                if self._cancelled.is_set():
                    flying = {future: task for future, task in flying.items() if not future.cancel()}
                else:
                    for task in islice(waiting, self.window - len(flying)):
                        future = self.executor.submit(_attempt, work, task, self.share, together)
                        flying[future] = task
                        if finished:
                            future.add_done_callback(partial(_tell, finished, task))
                if not flying:
                    return
                awaited = list(islice(flying, 1 if ordered else None))
                done = wait(awaited, _WATCH_SECONDS, FIRST_COMPLETED).done
                if not done:
                    self.watch()
                for future in [future for future in awaited if future in done]:
                    yield from _results(flying.pop(future), future)
        finally:
            for future in flying:
                future.cancel()


def _results(task: Sequence[Any], future: Future[Any]) -> Iterable[tuple[Any, Any]]:
    error = UncastError("the workers were lost") if future.cancelled() else future.exception()
    if isinstance(error, Cancelled):
        return []
    if error:
        return [(item, UncastError(f"{item}: {cause(error)}")) for item in task]
    return zip(task, future.result(), strict=True)


def _tell(finished: Callable[[Any, Any], None], task: Sequence[Any], future: Future[Any]) -> None:
    for item, result in _results(task, future):
        if not isinstance(result, UncastError):
            finished(item, result)


@contextmanager
def open_pool(tasks: int, jobs: int | None = None, cluster: str | None = None, small: bool = False) -> Iterator[Pool]:
    """`jobs` local workers (by default one a core), or those of the Dask scheduler at `cluster`.

    `small` says that each task takes milliseconds. Threads would then wait on the interpreter's lock, so many such
    tasks go to processes, which import the main module again.
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    count = max(1, min(jobs or cores(), tasks))
    processes = min(count, tasks // SMALL_PER_PROCESS) if small else 0

    def per_task(window: int) -> int:
        """No more than leaves each worker several tasks, so that they end together."""
        return min(SMALL_PER_TASK, 1 + tasks // (4 * window)) if small else 1

    if cluster is not None:
        from uncast.shoot.cluster import connect

        with connect(cluster) as (executor, threads, watch):
            window = 2 * (jobs or threads)
            yield Pool(executor, window, per_task=per_task(window), shares_memory=False, watch=watch)
    elif processes > 1:
        from uncast.shoot.processes import start

        with start(processes, tasks) as executor:
            yield Pool(executor, 3 * processes, per_task=SMALL_PER_TASK, shares_memory=False)
    else:
        # Ctrl-C would break off an inline task of several files before those that are done have been recorded.
        is_inline = count == 1 and not small
        with _Inline() if is_inline else ThreadPoolExecutor(count) as executor:
            window = 1 if is_inline else 2 * count
            pool = Pool(executor, window, cores() // count, per_task(window))
            try:
                yield pool
            finally:  # Leaving the executor waits for its threads, so they are told to stop first.
                pool.cancel()
                executor.shutdown(cancel_futures=True)

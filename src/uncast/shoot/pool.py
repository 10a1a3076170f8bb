"""The one loop that spreads work over threads or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from uncast.core.bands import cores, using_cores
from uncast.errors import UncastError, UsageError, cause, naming, needs_extra

Item = TypeVar("Item")
Result = TypeVar("Result")


def _attempt(work: Callable[[Any], Any], item: object, share: int) -> object:
    with using_cores(share):
        try:
            return work(item)
        except UncastError as error:
            return UncastError(str(error))  # Without its traceback, which holds the pixels.


class _Inline(Executor):
    """Runs each task at once in the caller's thread, where Ctrl-C can reach it."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(work(*arguments))
        return future


@dataclass(frozen=True)
class Pool:
    executor: Executor
    window: int
    """The most tasks in flight."""
    share: int
    """The cores for each task."""

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], ordered: bool = False
    ) -> Generator[tuple[Item, Result | UncastError]]:
        """Each item with its result or its error."""
        waiting = iter(items)
        flying: deque[tuple[Item, Future[Any]]] = deque()
        try:
            while True:
                room = self.window - len(flying)
                flying += (
                    (item, self.executor.submit(_attempt, work, item, self.share)) for item in islice(waiting, room)
                )
                if not flying:
                    return
                done = wait(
                    [future for _, future in islice(flying, 1 if ordered else None)], None, FIRST_COMPLETED
                ).done
                for item, future in [entry for entry in flying if entry[1] in done]:
                    flying = deque(entry for entry in flying if entry[1] is not future)
                    error = future.exception()
                    yield item, UncastError(f"{item}: {cause(error)}") if error else future.result()
        finally:
            for _, future in flying:
                future.cancel()


@contextmanager
def open_pool(tasks: int, jobs: int | None = None, cluster: str | None = None) -> Iterator[Pool]:
    """`jobs` local threads (by default one a core), or the workers of the Dask scheduler at `cluster`."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    if cluster is None:
        count = max(1, min(jobs or cores(), tasks))
        with ThreadPoolExecutor(count) if count > 1 else _Inline() as executor:
            yield Pool(executor, 2 * count if count > 1 else 1, cores() // count)
        return
    with needs_extra("cluster"):
        from distributed import Client
    with ExitStack() as stack:
        with naming(cluster, "no Dask scheduler with a worker answers there"):
            client = stack.enter_context(Client(cluster, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        threads = sum(client.nthreads().values())
        yield Pool(client.get_executor(pure=False), 2 * (jobs or threads), 1)

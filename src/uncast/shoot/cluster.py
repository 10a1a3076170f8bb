"""The workers of a Dask scheduler."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from uncast.errors import UncastError, naming, needs_extra

PATIENCE_SECONDS = 30
"""How long a cluster may be without workers, as while its last one is restarted."""


@contextmanager
def connect(address: str) -> Iterator[tuple[Executor, int, Callable[[], None]]]:
    """An executor, its count of threads, and a function that raises once the cluster has been empty for too long."""
    with needs_extra("cluster"):
        from distributed import Client
    with ExitStack() as stack:
        with naming(address, "no Dask scheduler with a worker answers there"):
            client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        yield client.get_executor(pure=False), sum(client.nthreads().values()), _Watch(client, address)


class _Watch:
    """A scheduler keeps tasks waiting for ever when its last worker has gone."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._empty_since: float | None = None

    def __call__(self) -> None:
        with naming(self._address, "the scheduler no longer answers"):
            has_workers = bool(self._client.nthreads())
        if has_workers:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
        elif time.monotonic() - self._empty_since > PATIENCE_SECONDS:
            raise UncastError(f"{self._address}: no worker is left; start one, and run the same command to go on")

"""Work through a large image a few rows at a time, on every core that is not in use already."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

BAND_PIXELS = 120_000
"""Few enough to stay near the cache, but enough that threads seldom wait for each other between calls."""
PIXELS_A_THREAD = 500_000
"""The least work for which starting a thread pays."""
MOST_THREADS = 8
"""More would only wait for memory."""

_thread = threading.local()


def cores() -> int:
    """How many cores this thread may use."""
    limit = getattr(_thread, "cores", None)
    return limit or os.process_cpu_count() or 1


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    """Limit this thread to its share of the machine."""
    before, _thread.cores = getattr(_thread, "cores", None), max(1, count)
    try:
        yield
    finally:
        _thread.cores = before


def for_bands(work: Callable[[slice], object], height: int, width: int, pixels: int = BAND_PIXELS) -> None:
    """Call `work` with slices of rows that together cover the image."""
    step = max(1, pixels // width)
    bands = deque(slice(top, min(top + step, height)) for top in range(0, height, step))
    count = min(cores(), height * width // PIXELS_A_THREAD, len(bands), MOST_THREADS)
    if count <= 1:
        for rows in bands:
            work(rows)
        return

    def drain(index: int) -> None:
        """From both ends, so that threads keep to their own pages and none waits for a slower one."""
        while True:
            try:
                rows = bands.pop() if index % 2 else bands.popleft()
            except IndexError:
                return
            work(rows)

    # A new pool each time: one that was kept would hang in a forked child.
    with ThreadPoolExecutor(count - 1) as pool:
        others = pool.map(drain, range(1, count))
        try:
            drain(0)
        finally:
            bands.clear()  # After an error or Ctrl-C, the others stop too.
        list(others)

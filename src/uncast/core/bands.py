"""Work through a large image a few rows at a time, on every core that is not in use already."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

BAND_PIXELS = 120_000
"""Few enough to stay near the cache, but enough that threads seldom wait for each other between calls."""
PIXELS_A_THREAD = 500_000
"""The least work for which starting a thread pays."""
MOST_THREADS = 8
"""More would only wait for memory."""
_FRESH_BYTES = 32 << 20
"""From this size, glibc takes an array's memory from the system every time."""
_PAGE = 4096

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


@contextmanager
def in_turn(turns: threading.Semaphore) -> Iterator[None]:
    """Take one of `turns` for a block of many short steps, which threads would slow by passing the GIL to and fro."""
    with turns:
        _thread.turns = turns
        try:
            yield
        finally:
            _thread.turns = None


@contextmanager
def out_of_turn() -> Iterator[None]:
    """Lend any turn that this thread has, during a long step that needs no GIL."""
    turns = getattr(_thread, "turns", None)
    if turns:
        turns.release()
    try:
        yield
    finally:
        if turns:
            turns.acquire()


@contextmanager
def paged_in(like: np.ndarray) -> Iterator[np.ndarray | None]:
    """An empty array like a large one, whose memory a spare core gets from the system while the block runs.

    The first write to each page would otherwise take a tenth of the kernel's time. None where that gains nothing.
    """
    if cores() == 1 or like.nbytes < _FRESH_BYTES or not like.flags.c_contiguous:
        yield None
        return
    array, is_over = np.empty(like.shape, like.dtype), threading.Event()

    def touch() -> None:
        for pages in np.array_split(array.reshape(-1).view(np.uint8)[::_PAGE], like.nbytes >> 22):
            if not is_over.is_set():
                pages[:] = 0

    with ThreadPoolExecutor(1) as thread:
        thread.submit(touch)
        try:
            yield array
        finally:
            is_over.set()


def for_bands(work: Callable[[slice], object], height: int, width: int, pixels: int = BAND_PIXELS) -> None:
    """Call `work` with slices of rows that together cover the image."""
    # Once a block this large has been freed, glibc stops handing each band's arrays back to the system.
    np.empty(30 << 20, np.uint8)
    step = max(1, pixels // width)
    bands = [slice(top, min(top + step, height)) for top in range(0, height, step)]
    for_each(work, bands, min(cores(), height * width // PIXELS_A_THREAD, len(bands), MOST_THREADS))


def for_each[T](work: Callable[[T], object], items: Iterable[T], threads: int) -> None:
    """Call `work` with each item, on this thread and `threads - 1` others."""
    left = deque(items)

    def drain(thread: int) -> None:
        """From both ends, so that threads keep to their own pages and none waits for a slower one."""
        take = left.pop if thread % 2 else left.popleft
        try:
            while True:
                try:
                    item = take()
                except IndexError:
                    return
                work(item)
        finally:
            left.clear()  # After an error or Ctrl-C, the others stop too.

    if threads <= 1:
        return drain(0)
    # A new pool each time: one that was kept would hang in a forked child.
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(drain, range(1, threads))
        drain(0)
        list(others)

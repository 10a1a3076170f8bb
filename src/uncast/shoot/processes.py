"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from uncast.correction import running
from uncast.shoot.tuning import tune_process

SMALL_PIXELS = 224 * 224
"""What a small file is taken to hold."""


@contextmanager
def start(count: int, files: int) -> Iterator[Executor]:
    """`count` workers, for so many small files in all."""
    # Not forked: a child would inherit locks that LibRaw's and ONNX Runtime's threads hold.
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _prepare, (files // count,))
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def _prepare(files: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C too, and lets each file be finished.
    tune_process()
    running.expect(files * SMALL_PIXELS)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker whose parent was killed would wait for its next task for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)

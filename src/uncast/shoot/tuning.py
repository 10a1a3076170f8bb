"""Settings for a process that runs nothing but uncast."""

import atexit
import gc
import os
import sys


def tune_process() -> None:
    # Starting makes many objects and little garbage. Searching them for cycles, above all on the way out, would take
    # an eighth of the time for a small photo. So the first search waits until starting is over.
    gc.set_threshold(150_000)
    gc.callbacks.append(lambda phase, details: gc.set_threshold(10_000))
    atexit.register(_skip_last_search)
    # uncast runs its own threads. Those that NumPy starts for OpenBLAS would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _skip_last_search() -> None:
    if "torch" not in sys.modules:  # Its bindings would report whatever is left as a leak.
        gc.freeze()

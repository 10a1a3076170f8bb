"""Keep an encoder from taking over the machine.

Under root, SVT-AV1 gives the thread that opens it the highest real-time priority, which its workers and all later
threads inherit. It has no setting against that (`enc_switch_to_real_time` in its source).
"""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

_THREADS = Path("/proc/self/task")


def open_encoder(context: Any) -> None:
    """Open it, and give the caller's own priority back to the caller and to the threads that were started."""
    if not hasattr(os, "sched_getscheduler"):
        context.open()
        return
    policy, priority, before = os.sched_getscheduler(0), os.sched_getparam(0), _threads()
    try:
        context.open()
    finally:
        if (os.sched_getscheduler(0), os.sched_getparam(0)) != (policy, priority):
            for thread in (*_threads() - before, threading.get_native_id()):
                with suppress(ProcessLookupError):
                    os.sched_setscheduler(thread, policy, priority)


def _threads() -> set[int]:
    return {int(path.name) for path in _THREADS.glob("*")}

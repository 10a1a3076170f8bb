"""Compile pixel loops with Numba. Importing this takes a quarter of a second, so it is imported only when needed."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from uncast.core import cache


def compiler(*sources: str, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `numba.njit`, for functions that release the GIL and keep their machine code between runs.

    The code is kept in uncast's cache folder (or in NUMBA_CACHE_DIR), so the install may be read-only. If that cannot
    be written either, each process compiles for itself. `sources` are the other files whose functions are compiled in,
    since Numba notices only changes to a function's own.
    """
    config: Any = numba.config
    digest = hashlib.sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()
    folder = Path(config.CACHE_DIR or cache.folder("kernels"), digest[:16])
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    settings: dict[str, Any] = {"nogil": True, "error_model": "numpy", "cache": os.access(folder, os.W_OK)} | options

    def compiled(function: Callable[..., Any]) -> Any:
        before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            return numba.njit(**settings)(function)
        finally:
            config.CACHE_DIR = before

    return compiled

"""Compile pixel loops with Numba. It is slow to import, so this is imported only when needed."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

from uncast.core import cache


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all that Numba can compile, which is most of its starting time.

    Numba still does that when it has to compile.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiler(*sources: str, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `numba.njit`, for functions that release the GIL and keep their machine code between runs.

    They cannot make arrays, since Numba's runtime is not started. The code is kept in uncast's cache folder (or in
    NUMBA_CACHE_DIR), so the install may be read-only. If that cannot be written either, each process compiles for
    itself. `sources` are the other files whose functions are compiled in, since Numba notices only changes to a
    function's own.
    """
    config: Any = numba.config
    digest = hashlib.sha256(b"".join(Path(source).read_bytes() for source in (__file__, *sources))).hexdigest()
    folder = Path(config.CACHE_DIR or cache.folder("kernels"), digest[:16])
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = _jit(function, **options)
        if os.access(folder, os.W_OK):
            before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
            try:
                dispatcher._cache = _QuickCache(function)
            finally:
                config.CACHE_DIR = before
        return dispatcher

    return compiled


def inlined(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator for the steps of a compiled function. Python cannot call them."""
    return partial(_jit, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    settings: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
    return numba.njit(**settings, **options)(function)

"""Call LibRaw so that it prints nothing and leaves the process safe to fork."""

import ctypes
import io
import os
import platform
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import rawpy

from uncast.core.bands import cores, using_cores
from uncast.errors import UncastError
from uncast.io.limits import check_size


def with_unpacked[Result](data: bytes, work: Callable[[Any], Result]) -> Result:
    """What `work` makes of a RAW file's `rawpy.RawPy`.

    It runs in a thread of its own. OpenMP's workers belong to the thread that started them and end with it; if they
    belonged to the caller, a forked child would wait for them for ever.
    """

    def run(count: int) -> Result:
        with using_cores(count), rawpy.RawPy() as raw:
            with _C_STDERR.muted():
                raw.open_buffer(io.BytesIO(data))
                check_size(raw.sizes.raw_width, raw.sizes.raw_height)
                raw.unpack()
            return work(raw)

    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(run, cores()).result()
    except rawpy.LibRawError as error:
        reason = error.args[0].decode() if error.args and isinstance(error.args[0], bytes) else error
        raise UncastError(f"LibRaw cannot decode this RAW file ({reason})") from error


class _CStream:
    """The C library's `stderr`, where LibRaw repeats the errors that it also returns.

    Python does not write through it, so other threads' messages still show. Only glibc and macOS let it be changed.
    """

    def __init__(self) -> None:
        self._users: set[object] = set()
        self._variable = self._usual = self._nowhere = ctypes.c_void_p()
        if sys.platform == "darwin" or platform.libc_ver()[0] == "glibc":
            libc = ctypes.CDLL(None)
            libc.fopen.restype = ctypes.c_void_p
            self._variable = ctypes.c_void_p.in_dll(libc, "__stderrp" if sys.platform == "darwin" else "stderr")
            self._usual = ctypes.c_void_p(self._variable.value)
            self._nowhere = ctypes.c_void_p(libc.fopen(os.fsencode(os.devnull), b"we") or self._usual.value)

    @contextmanager
    def muted(self) -> Iterator[None]:
        self._users.add(user := object())
        self._variable.value = self._nowhere.value
        try:
            yield
        finally:
            self._users.remove(user)
            if not self._users:
                self._variable.value = self._usual.value


_C_STDERR = _CStream()

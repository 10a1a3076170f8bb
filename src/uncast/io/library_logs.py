"""What the decoding libraries log while they read for us. It names no file, so it is raised or dropped."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from uncast.errors import UncastError

_FILLED_IN = re.compile("truncated (strip|tile)")
"""tifffile pads these with black, and tells nothing but its log."""
_readers: set[object] = set()
"""Not kept by thread, since the libraries start threads of their own."""


@contextmanager
def watched() -> Iterator[None]:
    _readers.add(reader := object())
    try:
        yield
    finally:
        _readers.remove(reader)


def _passes(record: logging.LogRecord) -> bool:
    if _readers and _FILLED_IN.search(record.getMessage()):
        raise UncastError("the data is damaged: part of the picture is missing")
    return not _readers


logging.getLogger("tifffile").addFilter(_passes)
logging.getLogger("imagecodecs").addFilter(_passes)

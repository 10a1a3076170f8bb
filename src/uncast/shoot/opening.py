"""Read a photo that is about to be estimated or corrected."""

import importlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from uncast import api
from uncast.core.bands import cores
from uncast.core.edit import Edit
from uncast.core.image import Image
from uncast.correction.running import load_kernel
from uncast.estimators.registry import Auto
from uncast.io.registry import RAW_SUFFIXES

_LARGE_RAW_BYTES = 6_000_000
"""From about here a RAW has enough pixels to be developed by the kernel."""


def open_photo(path: Path, edit: Edit, to_correct: bool = False) -> Image:
    """While the file is decoded, a spare core loads what comes next. A failure of that shows again on use."""
    if cores() == 1:
        return api.opened(path, edit)
    is_raw = path.suffix.lower() in RAW_SUFFIXES
    if is_raw:  # Now, so that LibRaw is already at work, without the interpreter's lock, while the others load.
        importlib.import_module("uncast.io.formats.raw")
    with ThreadPoolExecutor(1) as thread:
        if edit.uses_auto:
            thread.submit(Auto(bool(edit.local)).model_for, edit.encoding or ("raw" if is_raw else "srgb"))
        if is_raw and to_correct and path.stat().st_size > _LARGE_RAW_BYTES:
            thread.submit(load_kernel, np.uint16)
        return api.opened(path, edit)

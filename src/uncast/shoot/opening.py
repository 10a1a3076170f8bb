"""Read a photo that is about to be estimated or corrected."""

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

_LARGE_RAW_BYTES = 12_000_000
"""From about here a RAW has enough pixels to be developed by the kernel."""


def open_photo(path: Path, edit: Edit, to_correct: bool = False) -> Image:
    """While a RAW file is decoded, a spare core loads what comes next. A failure of that shows again on use."""
    if path.suffix.lower() not in RAW_SUFFIXES or cores() == 1:
        return api.opened(path, edit)
    with ThreadPoolExecutor(1) as thread:
        if edit.method == "auto" and not (edit.gives_light or edit.region or edit.chart):
            thread.submit(Auto(bool(edit.local)).model_for, "raw")
        if to_correct and path.stat().st_size > _LARGE_RAW_BYTES:
            thread.submit(load_kernel, np.uint16)
        return api.opened(path, edit)

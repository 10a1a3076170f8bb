"""Read a photo that is about to be estimated."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from uncast import api
from uncast.core.bands import cores
from uncast.core.edit import Edit
from uncast.core.image import Image
from uncast.estimators.registry import Auto
from uncast.io.registry import RAW_SUFFIXES


def open_photo(path: Path, edit: Edit) -> Image:
    """A spare core loads `auto` while a RAW file is decoded. A failure of that shows again when the model is used."""
    uses_auto = edit.method == "auto" and not (edit.gives_light or edit.region or edit.chart)
    if not (uses_auto and path.suffix.lower() in RAW_SUFFIXES and cores() > 1):
        return api.opened(path, edit)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(Auto(bool(edit.local)).model_for, "raw")
        return api.opened(path, edit)

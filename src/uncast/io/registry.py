"""Which formats there are, and their names."""

import importlib
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from uncast.errors import UsageError

_RAW = "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
RAW_SUFFIXES = tuple(f".{name}" for name in _RAW.split())
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts")


@dataclass(frozen=True)
class Format:
    title: str
    suffixes: tuple[str, ...]
    depth: int
    """The most bits per sample that an image from another format can be written with."""
    module_name: str
    options: dict[str, str] = field(default_factory=dict)

    @property
    def module(self) -> Any:
        """Loaded on first use, so that a JPEG does not wait for LibRaw."""
        return importlib.import_module(f"uncast.io.formats.{self.module_name}")


FORMATS = {
    "jpeg": Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), 8, "jpeg"),
    "png": Format("PNG", (".png", ".apng"), 16, "png"),
    "tiff": Format("TIFF", (".tif", ".tiff"), 32, "tiff"),
    "webp": Format("WebP", (".webp",), 8, "pillow"),
    "avif": Format("AVIF", (".avif",), 8, "heif", {"kind": "avif"}),
    "heic": Format("HEIC", (".heic", ".heif", ".hif"), 8, "heif", {"kind": "heic"}),
    "raw": Format("RAW", RAW_SUFFIXES, 0, "raw"),
}
PHOTO_SUFFIXES = frozenset(suffix for entry in FORMATS.values() for suffix in entry.suffixes)


def format_for(path: PurePath) -> str:
    """The format to write for a name."""
    for name, entry in FORMATS.items():
        if path.suffix.lower() in entry.suffixes and entry.depth:
            return name
    usual = ", ".join(entry.suffixes[0] for entry in FORMATS.values() if entry.depth)
    raise UsageError(f"{path}: cannot write {path.suffix or 'a name without a suffix'}; use one of {usual}")


def format_named(name: str) -> str:
    """The format to write for a word such as `jpeg`, `JPG` or `.tif`."""
    word = str(name).lower().removeprefix(".")
    writable = {key: entry for key, entry in FORMATS.items() if entry.depth}
    for key, entry in writable.items():
        if word == key or f".{word}" in entry.suffixes:
            return key
    raise UsageError(f"cannot write the format {name!r}; use one of {', '.join(writable)}")

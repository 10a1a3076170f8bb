"""Which formats there are, their names, and what each can hold."""

import importlib
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import PurePath
from types import ModuleType

from uncast.errors import UsageError

_RAW = "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
RAW_SUFFIXES = tuple(f".{name}" for name in _RAW.split())
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts")


class Holds(Flag):
    """What a format can take from another, besides the pixels of one picture."""

    NOTHING = 0
    ALPHA = auto()
    ANIMATION = auto()
    POSTER = auto()
    """A still that stands in for the animation."""
    PAGES = auto()
    ORIENTATION = auto()
    PROFILE = auto()
    GREY = auto()
    """One channel, and so a profile for grey."""
    EXIF = auto()
    XMP = auto()
    IPTC = auto()
    RESOLUTION = auto()
    HDR = auto()
    """The PQ and HLG curves."""
    MASTERING = auto()
    """HDR's light levels and mastering display."""


_PHOTO = Holds.ORIENTATION | Holds.PROFILE | Holds.GREY | Holds.EXIF | Holds.XMP | Holds.RESOLUTION
_APNG = Holds.ANIMATION | Holds.POSTER
_HDR = Holds.HDR | Holds.MASTERING


@dataclass(frozen=True)
class Format:
    title: str
    suffixes: tuple[str, ...]
    depth: int
    """The most bits per sample that an image from another format can be written with. 32 stands for floats."""
    module_name: str
    """In `formats`. It has `read(file)` and, unless `depth` is 0, `write(image, file, quality)`."""
    holds: Holds = Holds.NOTHING
    longest: int = 2**31 - 1
    """The most pixels on a side."""

    @property
    def module(self) -> ModuleType:
        """Loaded on first use, so that a JPEG does not wait for LibRaw."""
        return importlib.import_module(f"uncast.io.formats.{self.module_name}")


FORMATS = {
    "jpeg": Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), 8, "jpeg", _PHOTO | Holds.IPTC, 65500),
    "png": Format("PNG", (".png", ".apng"), 16, "png", _PHOTO | _HDR | _APNG | Holds.IPTC | Holds.ALPHA),
    "tiff": Format("TIFF", (".tif", ".tiff"), 32, "tiff", _PHOTO | Holds.IPTC | Holds.ALPHA | Holds.PAGES),
    "webp": Format("WebP", (".webp",), 8, "webp", _PHOTO & ~Holds.GREY | Holds.ALPHA | Holds.ANIMATION, 16383),
    "avif": Format("AVIF", (".avif",), 10, "avif", _PHOTO | _HDR | Holds.ALPHA | Holds.ANIMATION, 32768),
    "heic": Format("HEIC", (".heic", ".heif", ".hif"), 10, "heic", _PHOTO | _HDR | Holds.ALPHA, 32768),
    "jxl": Format("JPEG XL", (".jxl",), 32, "jxl", _PHOTO & ~Holds.ORIENTATION | Holds.HDR | Holds.ALPHA),
    "bmp": Format("BMP", (".bmp",), 8, "bmp", Holds.PROFILE | Holds.ALPHA | Holds.RESOLUTION),
    "gif": Format("GIF", (".gif",), 8, "gif", Holds.XMP | Holds.ALPHA | Holds.ANIMATION, 65535),
    "raw": Format("RAW", RAW_SUFFIXES, 0, "raw"),
}
PHOTO_SUFFIXES = frozenset(suffix for entry in FORMATS.values() for suffix in entry.suffixes)
_WRITABLE = {name: entry for name, entry in FORMATS.items() if entry.depth}


def format_for(path: PurePath) -> str:
    """The format to write for a name."""
    suffix = path.suffix.lower()
    for name, entry in _WRITABLE.items():
        if suffix in entry.suffixes:
            return name
    usual = ", ".join(entry.suffixes[0] for entry in _WRITABLE.values())
    raise UsageError(f"{path}: cannot write {path.suffix or 'a name without a suffix'}; use one of {usual}")


def format_named(name: str) -> str:
    """The format to write for a word such as `jpeg`, `JPG` or `.tif`."""
    word = str(name).lower().removeprefix(".")
    for key, entry in _WRITABLE.items():
        if word == key or f".{word}" in entry.suffixes:
            return key
    raise UsageError(f"cannot write the format {name!r}; use one of {', '.join(_WRITABLE)}")

"""Which formats there are, and how to tell them apart."""

import importlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uncast.errors import UncastError, UsageError
from uncast.io.containers import directories

_RAW = "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
RAW_SUFFIXES = tuple(f".{name}" for name in _RAW.split())
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi")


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


def format_for(path: Path) -> str:
    """The format to write for a name."""
    for name, entry in FORMATS.items():
        if path.suffix.lower() in entry.suffixes and entry.depth:
            return name
    usual = ", ".join(entry.suffixes[0] for entry in FORMATS.values() if entry.depth)
    raise UsageError(f"{path}: cannot write {path.suffix or 'a name without a suffix'}; use one of {usual}")


def sniff(path: Path) -> str:
    """The format of a file."""
    if path.exists() and not path.is_file():
        raise UncastError("is not a file")
    with path.open("rb") as file:
        head = file.read(4096)
    brands = head[8 : int.from_bytes(head[:4])] if head[4:8] == b"ftyp" else b""
    if not head:
        raise UncastError("the file is empty")
    if head.startswith(b"\xff\xd8\xff"):
        return "jpeg"
    if head.startswith(b"\x89PNG\r\n\x1a\n"):
        return "png"
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "webp"
    if b"avif" in brands or b"avis" in brands:
        return "avif"
    if any(brand in brands for brand in (b"heic", b"heix", b"mif1")):
        return "heic"
    if path.suffix.lower() in RAW_SUFFIXES or b"crx " in brands:
        return "raw"
    if head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        # Most RAW formats are TIFF files whose first page is a preview. DNG's version tag, CR2's mark, or a reduced
        # first page with a camera's name and further images, gives one away under any name.
        first = directories.parse(head)
        is_preview = first.number(254) == 1 and {0x10F, directories.SUB_IFDS} <= first.tags.keys()
        return "raw" if directories.DNG_VERSION in first.tags or head[8:10] == b"CR" or is_preview else "tiff"
    raise UncastError(f"not a supported image ({', '.join(entry.title for entry in FORMATS.values())})")

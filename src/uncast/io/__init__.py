"""Read and write image files. A file's content, not its name, says what it is."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

from uncast.core.image import Image
from uncast.errors import UncastError, UsageError, naming
from uncast.io.atomic import replacing
from uncast.io.conversion import depth
from uncast.io.registry import FORMATS, RAW_SUFFIXES, format_for, sniff

__all__ = ["FORMATS", "RAW_SUFFIXES", "read", "save", "write"]


def read(path: str | os.PathLike[str], *, quick: bool = False) -> Image:
    """The image in a file, at its own depth and with its metadata. `quick` reads a RAW at half size."""
    path = Path(path)
    with naming(path):
        kind = sniff(path)
    with naming(path, f"damaged {FORMATS[kind].title} data"):
        options = {"quick": quick} if kind == "raw" else FORMATS[kind].options
        return FORMATS[kind].module.read(path, **options)


def write(image: Image, path: str | os.PathLike[str], *, quality: int | None = None) -> None:
    """Write the format that the suffix names, whole or not at all. Warns of anything that the format cannot hold.

    `quality` from 1 to 100 is for lossy formats; by default a JPEG keeps the tables that it was read with.
    """
    if not isinstance(image, Image):
        raise UsageError(f"write takes an uncast.Image, not {type(image).__name__}; wrap an array in uncast.Image()")
    if left_out := save(image, Path(path), quality=quality):
        warnings.warn(f"{path}: left out {', '.join(left_out)}", stacklevel=2)


def check_quality(quality: int | None) -> None:
    if quality is not None and not 1 <= quality <= 100:
        raise UsageError(f"quality must be from 1 to 100, not {quality}")


def save(image: Image, path: Path, kind: str = "", quality: int | None = None) -> list[str]:
    """Write `kind`, by default the suffix's format, and name what was left out."""
    check_quality(quality)
    with naming(path, "cannot be written"):
        kind = kind or format_for(path)
        metadata, left_out = image.metadata, list(image.metadata.lost)
        if kind != metadata.format:
            left_out += metadata.bound
            if depth(image) > FORMATS[kind].depth and metadata.format:
                left_out.append(f"the depth beyond {FORMATS[kind].depth} bits")
            image = _portable(replace(image, frames=tuple(map(_portable, image.frames))))
        if metadata.format == "raw" and kind != "tiff" and kind != "png":
            raise UncastError("sensor RGB needs 16 bits: correct it first, or write a TIFF or PNG")
        with replacing(path) as file:
            return left_out + FORMATS[kind].module.write(image, file, quality, **FORMATS[kind].options)


def _portable(image: Image) -> Image:
    return replace(image, metadata=replace(image.metadata, native=None))

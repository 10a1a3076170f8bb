"""Write an image to a path or a file object, and name what its format cannot hold."""

import io
import os
import warnings
from pathlib import Path, PurePath
from typing import IO

from uncast.core.image import Image
from uncast.errors import UsageError, naming
from uncast.io.atomic import replacing
from uncast.io.fitting import fitted
from uncast.io.reading import name_of
from uncast.io.registry import FORMATS, PHOTO_SUFFIXES, format_for, format_named


def write(
    image: Image, path: str | os.PathLike[str] | IO[bytes], *, quality: int | None = None, format: str | None = None
) -> None:
    """Write to a path, whole or not at all, or to a binary file object. Warns of anything that is left out.

    `format`, such as "jpeg" or "png", is by default the one that the name's suffix gives; a file object without one
    gets the format that the image was read from. `quality` from 1 to 100 is for lossy formats; by default a JPEG keeps
    the tables that it was read with.
    """
    if not isinstance(image, Image):
        raise UsageError(f"write takes an uncast.Image, not {type(image).__name__}; wrap an array in uncast.Image()")
    target = Path(path) if isinstance(path, str | os.PathLike) else path
    if left_out := save(image, target, format_named(format) if format else "", quality):
        warnings.warn(f"{_name(target)}: left out {', '.join(left_out)}", stacklevel=2)


def check_quality(quality: int | None) -> None:
    if quality is not None and not 1 <= quality <= 100:
        raise UsageError(f"quality must be from 1 to 100, not {quality}")


def save(
    image: Image, target: Path | IO[bytes], kind: str = "", quality: int | None = None, like: Path | None = None
) -> list[str]:
    """`write`, giving the names of what was left out. A path takes its time and privacy from the file `like`."""
    check_quality(quality)
    with naming(_name(target), "cannot be written"):
        if isinstance(target, Path):
            kind = kind or format_for(target)
            with replacing(target, like) as file:
                return _encode(image, file, kind, quality)
        if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
            raise UsageError('write takes a path, or a file object that is open with "wb"')
        buffer = io.BytesIO()  # Writers go back over their work, which a pipe does not allow.
        left_out = _encode(image, buffer, kind or _format_for_file(image, target), quality)
        _write_all(buffer.getbuffer(), target)
        return left_out


def _write_all(data: memoryview, file: IO[bytes]) -> None:
    """An unbuffered file may take only a part at a time."""
    while data and isinstance(file, io.RawIOBase):
        data = data[file.write(data) :]
    if data:
        file.write(bytes(data))


def _name(target: Path | IO[bytes]) -> str:
    return str(target) if isinstance(target, Path) else name_of(target)


def _format_for_file(image: Image, file: IO[bytes]) -> str:
    name = PurePath(name_of(file))
    if name.suffix.lower() in PHOTO_SUFFIXES:
        return format_for(name)
    if image.metadata.format in ("", "raw"):
        raise UsageError('say which format to write, as in format="png"')
    return image.metadata.format


def _encode(image: Image, file: IO[bytes], kind: str, quality: int | None) -> list[str]:
    image, left_out = fitted(image, kind)
    return left_out + FORMATS[kind].module.write(image, file, quality)

"""Read an image from a path, from bytes or from a file object."""

import io
import os
from collections.abc import Buffer
from pathlib import Path, PurePath
from typing import IO

from uncast.core.image import Image
from uncast.errors import UncastError, UsageError, naming
from uncast.io import library_logs
from uncast.io.registry import FORMATS
from uncast.io.sniffing import HEAD, sniff

type Readable = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


def read(path: Readable, *, name: str = "") -> Image:
    """The image in a file, at its own depth and with its metadata.

    `path` may also be a file's bytes, or a binary file object, which is read from where it stands and left open.
    `name` stands for those in messages.
    """
    if isinstance(path, str | os.PathLike):
        return _read_path(Path(path))
    name = name or name_of(path)
    with naming(name):
        return _decode(io.BytesIO(_contents(path)), name)


def _read_path(path: Path) -> Image:
    with naming(path):
        if path.exists() and not path.is_file():
            raise UncastError("is not a file")
        with path.open("rb") as file:
            return _decode(file, str(path))


def name_of(file: object) -> str:
    """What to call bytes or a file object in a message."""
    name = getattr(file, "name", None)
    return os.fspath(name) if isinstance(name, str | PurePath) else f"<{type(file).__name__}>"


def _contents(source: object) -> Buffer:
    if isinstance(source, io.TextIOBase):
        raise UsageError('the file is open as text; open it with "rb"')
    if hasattr(source, "read"):
        return source.read()
    if isinstance(source, bytes | bytearray | memoryview):
        return source
    raise UsageError("read takes a path, bytes or a binary file object")


def _decode(file: IO[bytes], name: str) -> Image:
    kind = sniff(file.read(HEAD), PurePath(name).suffix)
    file.seek(0)
    entry = FORMATS[kind]
    with naming(name, f"damaged {entry.title} data"), library_logs.watched():
        return entry.module.read(file)

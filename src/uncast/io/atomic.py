"""Writes that happen whole or not at all."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PARTIAL = re.compile(r"\.uncast-([0-9a-f]{12})-[0-9a-f]{8}\.part")
"""The names of files that are being written. The group is the target's `tag`."""


def tag(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]


def partial_path(path: Path) -> Path:
    """A new hidden name beside `path`."""
    found = PARTIAL.fullmatch(path.name)
    return path.with_name(f".uncast-{found[1] if found else tag(path)}-{os.urandom(4).hex()}.part")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A hidden file beside `path` that takes its place, and its permissions, if the block ends well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        with partial.open("w+b") as file:
            yield file
            if path.exists():  # The old file is about to go, so the new one must outlast a power cut.
                file.flush()
                os.fsync(file.fileno())
                partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)

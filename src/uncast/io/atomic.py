"""Writes that happen whole or not at all."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
def replacing(path: Path, like: Path | None = None) -> Iterator[IO[bytes]]:
    """A hidden file beside `path`, open to read and write, that takes its place if the block ends well.

    It has the permissions of the file that it replaces. `like` is the file that it is made from: the new one gets its
    modification time, and from the first byte cannot be read by anyone who cannot read that.
    """
    path = path.resolve() if path.is_symlink() else path
    if not (folder := path.parent).is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    source = like.stat() if like else None
    replaces = path.exists()
    mode = stat.S_IMODE(path.stat().st_mode) if replaces else 0o666
    if source:
        mode &= source.st_mode | stat.S_IRWXU
    partial = partial_path(path)
    try:
        with open(partial, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(OSError):  # Memory cards and some network shares have no permissions.
                if replaces:
                    partial.chmod(mode)
                if source:
                    _keep_from_other_groups(partial, source)
            yield file
            if replaces:  # The old file is about to go, so the new one must outlast a power cut.
                file.flush()
                os.fsync(file.fileno())
        if source:
            with suppress(OSError):  # Nor can all of them set a time.
                os.utime(partial, ns=(source.st_atime_ns, source.st_mtime_ns))
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def _keep_from_other_groups(partial: Path, source: os.stat_result) -> None:
    """What only the source's own group may read is closed to the different group that the new file may have."""
    if not source.st_mode & stat.S_IROTH and (new := partial.stat()).st_gid != source.st_gid:
        partial.chmod(new.st_mode & ~stat.S_IRWXG)


def write_bytes(path: Path, data: bytes, like: Path | None = None) -> None:
    with replacing(path, like) as file:
        file.write(data)

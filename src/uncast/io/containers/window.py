"""A large file, sliced like bytes without being read whole."""

import io
from typing import IO


class Window:
    """Unlike a memory map, it works on any seekable file, and a file that shrinks cannot crash the process."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        self._file.seek(start)
        return self._file.read(max(0, stop - start))

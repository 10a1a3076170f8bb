"""Read and write image files. A file's content, not its name, says what it is."""

from uncast.io.reading import read
from uncast.io.writing import check_quality, save, write

__all__ = ["check_quality", "read", "save", "write"]

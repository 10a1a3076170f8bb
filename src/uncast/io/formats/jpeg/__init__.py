"""JPEG and MPO. Only the picture is encoded again: the other segments, and whatever follows the end, are copied."""

from uncast.io.formats.jpeg.file import read, write

__all__ = ["read", "write"]

"""PNG at any depth. The chunks that still hold for the new pixels are copied."""

from uncast.io.formats.png.file import read, write

__all__ = ["read", "write"]

"""JPEG XL (ISO/IEC 18181)."""

from uncast.io.formats.jxl.file import read, write

__all__ = ["read", "write"]

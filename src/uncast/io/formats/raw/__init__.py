"""Camera RAW through LibRaw, read as demosaiced sensor RGB."""

from uncast.io.formats.raw.reading import levels, read

__all__ = ["levels", "read"]

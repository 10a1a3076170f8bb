"""TIFF. tifffile codes the pixels; the tags that describe the photo are copied page by page."""

from uncast.io.formats.tiff.reading import read
from uncast.io.formats.tiff.writing import write

__all__ = ["read", "write"]

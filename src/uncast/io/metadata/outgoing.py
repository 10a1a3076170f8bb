"""The metadata to write with an image, whatever the format."""

from dataclasses import replace

from uncast.core.image import Image, Metadata
from uncast.io.containers import directories
from uncast.io.metadata import exif, profiles, xmp

NOTHING = Metadata()


def outgoing(image: Image, stored: Metadata = NOTHING, dpi_in_exif: bool = False) -> Metadata:
    """The image's own, made to agree with its pixels: the orientation in the EXIF, a profile, and fresh thumbnails.

    `stored` is what its source held, if that file's container is being used again. A writer replaces the parts that
    differ from it, and so takes in the user's edits too. `dpi_in_exif` is for formats that have no other place
    for the resolution.
    """
    metadata = image.metadata
    tiff, icc = metadata.exif.removeprefix(exif.PREFIX), metadata.icc
    if (tiff, metadata.orientation) != (stored.exif, stored.orientation):
        tiff = exif.turned(tiff, metadata.orientation)
    if metadata.dpi and metadata.dpi != stored.dpi and (dpi_in_exif or exif.dpi(directories.parse(tiff))):
        tiff = exif.with_dpi(tiff, metadata.dpi)
    if stored is NOTHING or stored.icc or (tiff != stored.exif and exif.colour(b"", directories.parse(stored.exif))):
        icc = profiles.icc_for(image)  # Nothing that stays in the file says what its colours are.
    return replace(metadata, exif=exif.refreshed(tiff, image), icc=icc, xmp=xmp.refreshed(metadata.xmp, image))

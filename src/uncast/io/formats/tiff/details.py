"""The tags of a TIFF page that are about the picture."""

from tifffile import TIFF

from uncast.core.image import Image, Metadata
from uncast.io.containers import directories, tags
from uncast.io.containers.directories import BYTE, UNDEFINED, Directory, Tag
from uncast.io.metadata import exif, photoshop, signatures, thumbnails, xmp
from uncast.io.metadata.outgoing import outgoing

_LAYOUT_NAMES = """
    ImageWidth ImageLength BitsPerSample Compression PhotometricInterpretation Thresholding CellWidth CellLength
    FillOrder StripOffsets SamplesPerPixel RowsPerStrip StripByteCounts MinSampleValue MaxSampleValue
    PlanarConfiguration FreeOffsets FreeByteCounts T4Options T6Options Predictor ColorMap HalftoneHints TileWidth
    TileLength TileOffsets TileByteCounts ExtraSamples SampleFormat SMinSampleValue SMaxSampleValue JPEGTables JPEGProc
    JPEGInterchangeFormat JPEGInterchangeFormatLength JPEGRestartInterval JPEGLosslessPredictors JPEGPointTransforms
    JPEGQTables JPEGDCTables JPEGACTables YCbCrCoefficients YCbCrSubSampling YCbCrPositioning ReferenceBlackWhite
    Matteing DataType ImageDepth TileDepth
"""
LAYOUT = {TIFF.TAGS[name] for name in _LAYOUT_NAMES.split()}
"""Tags that say how the pixels are stored."""
_LOST = {tags.PHOTOSHOP_LAYERS: "Photoshop's layers", tags.SUB_IFDS: "reduced copies", tags.C2PA: signatures.LOST}
_BLOCKS = {tags.XMP, tags.IPTC, tags.ICC_PROFILE, tags.PHOTOSHOP_RESOURCES}
_NOT_FROM_EXIF = {*LAYOUT, *_BLOCKS, *_LOST, tags.NEW_SUBFILE_TYPE, tags.DNG_VERSION}
_UNDERSTOOD = _NOT_FROM_EXIF | exif.DESCRIPTIVE


def read(directory: Directory, has_data: bool) -> Metadata:
    """`has_data` is whether the page has extra samples that are not its alpha."""
    packet, resources = directory.value(tags.XMP), directory.value(tags.PHOTOSHOP_RESOURCES)
    bound = [TIFF.TAGS.get(code, str(code)) for code in sorted(directory.tags.keys() - _UNDERSTOOD)]
    bound = [f"the TIFF tags {' '.join(bound)}"] if bound else []
    lost = [name for code, name in _LOST.items() if code in directory.tags]
    return Metadata(
        "tiff",
        exif.orientation(directory),
        directories.as_exif(exif.descriptive(directory)),
        directory.value(tags.ICC_PROFILE),
        packet,
        directory.value(tags.IPTC) or photoshop.iptc_in(resources),
        bound=(*(["extra channels"] if has_data else []), *bound, *photoshop.bound(resources)),
        lost=(*lost, *signatures.lost(xmp.is_signed(packet))),
        dpi=exif.dpi(directory),
    )


def rewritten(old: Directory, stored: Metadata, image: Image) -> Directory:
    """The tags to add to those that tifffile writes, given the source's and what those said."""
    new = outgoing(image, stored)
    kept = {code: tag for code, tag in old.tags.items() if code not in LAYOUT and code not in _LOST}
    directory = Directory(old.order, kept, old.children)
    if new.exif != stored.exif:
        directory = _with_exif(directory, directories.parse(new.exif))
    if new.dpi and new.dpi != exif.dpi(directory) and (new.dpi != stored.dpi or not exif.dpi(directory)):
        exif.set_dpi(directory, new.dpi)
    resources = directory.value(tags.PHOTOSHOP_RESOURCES)
    if new.iptc != stored.iptc:
        _set(directory, tags.IPTC, UNDEFINED, new.iptc)
        resources = photoshop.with_iptc(resources, b"")
    _set(directory, tags.PHOTOSHOP_RESOURCES, BYTE, thumbnails.all_redrawn(resources, image))
    _set(directory, tags.XMP, BYTE, new.xmp)
    _set(directory, tags.ICC_PROFILE, UNDEFINED, new.icc)
    return directory


def _with_exif(directory: Directory, new: Directory) -> Directory:
    """In the EXIF's byte order, on which a maker note may depend."""
    order = new.order if new.tags or new.children else directory.order
    others = {code: tag for code, tag in directory.in_order(order).tags.items() if code not in exif.DESCRIPTIVE}
    described = {code: tag for code, tag in new.tags.items() if code not in _NOT_FROM_EXIF}
    return Directory(order, others | described, new.children)


def _set(directory: Directory, code: int, kind: int, value: bytes) -> None:
    if value:
        directory.tags[code] = Tag(kind, value)
    else:
        directory.tags.pop(code, None)

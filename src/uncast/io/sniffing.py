"""Tell formats apart by their first bytes."""

from uncast.errors import UncastError
from uncast.io.containers import directories, tags
from uncast.io.registry import FORMATS, RAW_SUFFIXES

HEAD = 1 << 16
"""How many bytes `sniff` needs."""

_SIGNATURES = {
    b"\xff\xd8\xff": "jpeg",
    b"\x89PNG\r\n\x1a\n": "png",
    **dict.fromkeys((b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"), "jxl"),
    **dict.fromkeys((b"GIF87a", b"GIF89a"), "gif"),
    **dict.fromkeys((b"FUJIFILM", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"\0MRM", b"FOVb", b"II\x1a\0\0\0HEAP"), "raw"),
}
_BRANDS = {b"avif": "avif", b"avis": "avif", b"crx ": "raw", b"heic": "heic", b"heix": "heic", b"mif1": "heic"}
_BMP_HEADER_SIZES = (12, 40, 52, 56, 64, 108, 124)
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_REDUCED, _COLOUR_FILTER_ARRAY = 1, 32803


def sniff(head: bytes, suffix: str = "") -> str:
    """The format of a file that starts with `head`. The suffix counts only for RAW files, as some have no mark."""
    if not head:
        raise UncastError("the file is empty")
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "webp"
    if head.startswith(b"BM") and int.from_bytes(head[14:18], "little") in _BMP_HEADER_SIZES:
        return "bmp"
    brands = head[8 : int.from_bytes(head[:4])] if head[4:8] == b"ftyp" else b""
    for brand, kind in _BRANDS.items():
        if brand in brands:
            return kind
    if suffix.lower() in RAW_SUFFIXES:
        return "raw"
    if head.startswith(_TIFF):
        return "raw" if _is_raw_tiff(head) else "tiff"
    raise UncastError(f"not a supported image ({', '.join(entry.title for entry in FORMATS.values())})")


def _is_raw_tiff(head: bytes) -> bool:
    """Most RAW formats are TIFF files whose first page is a preview, or the sensor's mosaic."""
    first = directories.parse(head)
    is_cr2 = head[8:10] == b"CR"
    is_mosaic = first.number(tags.PHOTOMETRIC) == _COLOUR_FILTER_ARRAY
    is_preview = first.number(tags.NEW_SUBFILE_TYPE) == _REDUCED and {tags.MAKE, tags.SUB_IFDS} <= first.tags.keys()
    return tags.DNG_VERSION in first.tags or is_cr2 or is_mosaic or is_preview

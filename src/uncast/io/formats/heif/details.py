"""The items and properties of a HEIF file that are about its main picture."""

import struct
from typing import Any

from uncast.core.image import Image, Metadata
from uncast.io.containers import directories
from uncast.io.containers.items import Container, Item
from uncast.io.formats.heif import geometry
from uncast.io.metadata import exif, profiles, signatures, xmp
from uncast.io.metadata.outgoing import outgoing

NCLX = struct.Struct(">4sHHHB")
"""Its mark, the primaries, the transfer curve, the matrix, and the range."""
_ALPHA = (b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1")
_XMP_TYPE = b"application/rdf+xml"
_PROFILES = (b"prof", b"rICC")


def colour_box(container: Container, item: Item, prefix: bytes) -> bytes:
    """A grid may leave its colours to its tiles."""
    return item.property(b"colr", prefix) or geometry.tiles(container, item)[0].property(b"colr", prefix)


def code_points(container: Container, item: Item) -> tuple[int, int, int] | None:
    """The primaries, the transfer curve and the matrix."""
    nclx = colour_box(container, item, b"nclx")
    return NCLX.unpack_from(nclx)[1:4] if nclx else None


def colour(stored: Metadata, points: tuple[int, int, int] | None) -> dict[str, Any]:
    """The `Image` fields that say what the samples mean. A profile comes first, unless the code points say HDR."""
    is_hdr = points and points[1] in profiles.HDR_TRANSFERS.values()
    fields = {} if is_hdr else exif.colour(stored.icc, directories.parse(stored.exif))
    return fields or (profiles.from_code_points(*points[:2]) if points and (is_hdr or not stored.icc) else {})


def read(container: Container, kind: str) -> Metadata:
    main, tiff_item, xmp_item = container.main, _exif_item(container), _xmp_item(container)
    tiff, packet = tiff_item.data[_tiff_start(tiff_item) :] if tiff_item else b"", xmp_item.data if xmp_item else b""
    attached = [item.property(b"auxC")[4:] for item in container.referring(b"auxl", container.primary)]
    is_base = bool(container.referring(b"dimg", container.primary))
    others = [item for item in container.referring(b"cdsc", container.primary) if item not in (tiff_item, xmp_item)]
    present = {
        "the gain map or depth map": is_base or any(not name.startswith(_ALPHA) for name in attached),
        "the maker's own HEIF items": bool(others),
    }
    levels = main.property(b"clli")
    return Metadata(
        kind,
        geometry.orientation(main),
        tiff,
        b"".join(colour_box(container, main, prefix)[4:] for prefix in _PROFILES),
        packet,
        bound=tuple(name for name, there in present.items() if there),
        lost=signatures.lost(xmp.is_signed(packet)),
        dpi=exif.dpi(directories.parse(tiff)),
        light_levels=struct.unpack(">HH", levels) if levels else None,
        mastering=main.property(b"mdcv"),
    )


def _exif_item(container: Container) -> Item | None:
    about = container.referring(b"cdsc", container.primary)
    return next((item for item in [*about, *container.items.values()] if item.kind == b"Exif"), None)


def _xmp_item(container: Container) -> Item | None:
    return next((item for item in container.referring(b"cdsc", container.primary) if _XMP_TYPE in item.entry), None)


def _tiff_start(item: Item) -> int:
    return 4 + int.from_bytes(item.data[:4])


def rewrite(container: Container, stored: Metadata, image: Image) -> None:
    """Make the container, which said `stored`, say what `image` does."""
    new, main = outgoing(image, stored, dpi_in_exif=True), container.main
    if new.exif != stored.exif:
        old = _exif_item(container)
        header = old.data[: _tiff_start(old)] if old else bytes(4)
        _put(container, old, Item(b"Exif"), header + new.exif if new.exif else b"")
    if new.xmp != stored.xmp:
        _put(container, _xmp_item(container), Item(b"mime", b"\0" + _XMP_TYPE + b"\0"), new.xmp)
    if new.icc != stored.icc:
        for item in (main, *geometry.tiles(container, main)):
            for prefix in _PROFILES:
                item.set_property(b"colr", b"", prefix=prefix)
        main.set_property(b"colr", b"prof" + new.icc if new.icc else b"", prefix=b"prof")
    if new.light_levels != stored.light_levels:
        levels = [min(round(level), 0xFFFF).to_bytes(2) for level in new.light_levels or ()]
        main.set_property(b"clli", b"".join(levels))
    if new.mastering != stored.mastering:
        main.set_property(b"mdcv", new.mastering)
    if new.orientation != stored.orientation:
        parts = {number for item in container.items.values() for number in _tile_numbers(item)}
        for number, item in container.items.items():
            if item.property(b"ispe") and number not in parts and geometry.orientation(item) == stored.orientation:
                geometry.set_orientation(item, new.orientation)


def _tile_numbers(item: Item) -> list[int]:
    return item.references.get(b"dimg", []) if item.kind == b"grid" else []


def _put(container: Container, old: Item | None, blank: Item, data: bytes) -> None:
    if old and data:
        old.data = data
    elif old:
        container.remove(old)
    elif data:
        blank.data, blank.references = data, {b"cdsc": [container.primary]}
        container.add(blank)

"""Content credentials (C2PA 2.1, annex A). They sign the pixels, so a corrected photo must not carry them."""

LOST = "the C2PA signature, which no longer holds"
"""Its name in `Metadata.lost`."""

PNG_CHUNK = b"caBX"
RIFF_CHUNK = b"C2PA"
GIF_APPLICATION = b"C2PA_GIF"
UUID = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
_MANIFEST_STORE = b"jumd" + bytes.fromhex("6332706100110010800000aa00389b71")


def is_box(kind: bytes, body: bytes) -> bool:
    """Whether a box of a HEIF or JPEG XL file is one."""
    return (kind == b"uuid" and body.startswith(UUID)) or (kind == b"jumb" and is_jumbf(body))


def is_jumbf(start: bytes) -> bool:
    """Whether a JUMBF box, which has other uses too, is one."""
    return _MANIFEST_STORE in start[:64]


def is_in_head(data: bytes) -> bool:
    """For a format whose boxes we do not walk."""
    return data.find(_MANIFEST_STORE, 0, 1 << 21) >= 0


def lost(is_signed: bool) -> tuple[str, ...]:
    return (LOST,) if is_signed else ()

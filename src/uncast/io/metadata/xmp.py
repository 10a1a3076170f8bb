"""The few things that uncast changes in a photo's XMP. It is edited as text, so that the rest stays as it was."""

import base64
import binascii
import re

from uncast.core.image import Image
from uncast.io.metadata import thumbnails

MOTION_VIDEO = "the motion photo's video"
"""Its name in `Metadata.bound`."""

_JPEG = re.compile(rb"""(?<=["'>])/9j/(?:[\w+/=\s]++|&#x?\w+;)++""")
"""A JPEG in base 64, as the value of a property."""
_LINE_BREAK = re.compile(rb"&#x?\w+;")
_SIGNATURE = rb"dcterms:provenance"
_ATTACHMENTS = rb"(?:G?Camera:(?:MotionPhoto|MicroVideo)\w*|G?Container:Directory|hdrgm:Version|xmpNote:HasExtendedXMP)"


def refreshed(packet: bytes, image: Image) -> bytes:
    """With the cast taken out of the pictures in it, and without its pointer to a C2PA signature."""

    def picture(found: re.Match[bytes]) -> bytes:
        try:
            old = base64.b64decode(_LINE_BREAK.sub(b"", found[0]))
        except binascii.Error:
            return found[0]
        is_thumbnail = b"GImg:image" in packet[max(0, found.start() - 16) : found.start()]
        new = thumbnails.all_redrawn(old, image) if is_thumbnail else thumbnails.copies_recoloured(old, image)
        return found[0] if new == old else base64.b64encode(new)

    if b"/9j/" in packet:
        packet = _JPEG.sub(picture, packet)
    return _without(packet, _SIGNATURE) if is_signed(packet) else packet


def is_signed(packet: bytes) -> bool:
    return _SIGNATURE in packet


def without_attachments(packet: bytes) -> bytes:
    """Without its claims that a video, a gain map or more XMP comes with the photo."""
    return _without(packet, _ATTACHMENTS)


def _without(packet: bytes, names: bytes) -> bytes:
    packet = re.sub(rb"""\s%s\s*=\s*(?:"[^"]*"|'[^']*')""" % names, b"", packet)
    kept, at = [], 0
    for opening in re.finditer(rb"<(%s)(?:\s[^<>]*?)?(/?)>" % names, packet):
        if opening.start() < at:
            continue
        closing = b"" if opening[2] else b"</%s>" % opening[1]
        if (end := packet.find(closing, opening.end())) < 0:
            break
        kept.append(packet[at : opening.start()])
        at = end + len(closing)
    return b"".join([*kept, packet[at:]])

"""XMP in a JPEG: one segment, and more for what does not fit in it (XMP specification, part 3, 1.1.3)."""

import hashlib
import struct

from uncast.core.image import Image
from uncast.io.containers.segments import APP1, LONGEST, Segment
from uncast.io.metadata import xmp

MAIN, EXTENSION = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_PART = struct.Struct(f">{len(EXTENSION)}s32sII")
"""What leads each part of an extension: the prefix, the digest and the length of the whole, and the part's offset."""
_POINTER = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/" xmpNote:HasExtendedXMP="%s"/>'
    b"</rdf:RDF></x:xmpmeta>"
)


def is_xmp(segment: Segment) -> bool:
    return segment.marker == APP1 and segment.body.startswith((MAIN, EXTENSION))


def main(found: list[Segment]) -> bytes:
    return next((segment.body[len(MAIN) :] for segment in found if segment.has(APP1, MAIN)), b"")


def rewritten(found: list[Segment], packet: bytes, image: Image) -> list[Segment] | None:
    """The segments for a main packet and the extensions that it names. None if the old ones still serve."""
    old_packet, extensions = main(found), _extensions(found)
    parts, is_changed = [], packet != old_packet
    for digest, old in extensions.items():
        if digest in packet or (packet and digest not in old_packet):
            new = xmp.refreshed(old, image)
            name = digest if new == old else _digest(new)
            packet, is_changed = packet.replace(digest, name), is_changed or new != old
            parts += _parts(name, new)
    if not is_changed:
        return None
    if len(MAIN + packet) > LONGEST:
        parts += _parts(_digest(packet), packet)
        packet = _POINTER % _digest(packet)
    others = [segment for segment in found if segment.has(APP1, MAIN)][1:]
    return [Segment(APP1, MAIN + packet), *others, *parts] if packet else []


def _extensions(found: list[Segment]) -> dict[bytes, bytes]:
    parts: dict[bytes, dict[int, bytes]] = {}
    for segment in found:
        if segment.has(APP1, EXTENSION) and len(segment.body) >= _PART.size:
            _, digest, _, offset = _PART.unpack_from(segment.body)
            parts.setdefault(digest, {})[offset] = segment.body[_PART.size :]
    return {digest: b"".join(pieces[offset] for offset in sorted(pieces)) for digest, pieces in parts.items()}


def _digest(extension: bytes) -> bytes:
    return hashlib.md5(extension, usedforsecurity=False).hexdigest().upper().encode()


def _parts(digest: bytes, extension: bytes) -> list[Segment]:
    size = LONGEST - _PART.size
    return [
        Segment(APP1, _PART.pack(EXTENSION, digest, len(extension), at) + extension[at : at + size])
        for at in range(0, len(extension), size)
    ]

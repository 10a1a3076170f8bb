"""Photoshop's image resources, the block in which JPEG files keep IPTC."""

import struct

PREFIX = b"Photoshop 3.0\0"
IPTC = 0x0404


def iptc_in(resources: bytes) -> bytes:
    at = 0
    while resources[at : at + 4] == b"8BIM" and at + 12 <= len(resources):
        code = int.from_bytes(resources[at + 4 : at + 6])
        at += 6 + (resources[at + 6] + 2) // 2 * 2
        size = int.from_bytes(resources[at : at + 4])
        if code == IPTC:
            return resources[at + 4 : at + 4 + size]
        at += 4 + size + size % 2
    return b""


def holding(iptc: bytes) -> bytes:
    return b"8BIM" + struct.pack(">HHI", IPTC, 0, len(iptc)) + iptc + bytes(len(iptc) % 2)

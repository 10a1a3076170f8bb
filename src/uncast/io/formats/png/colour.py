"""What a PNG's colour chunks mean."""

from typing import Any

import numpy as np

from uncast.colour import spaces
from uncast.colour.curves import SRGB, Gamma
from uncast.core.image import Metadata
from uncast.io.containers import directories
from uncast.io.metadata import exif, profiles

CHUNKS = (b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM")
"""In their order of precedence (W3C PNG, third edition, 4.3)."""
_UNIT = 100_000


def read(named: dict[bytes, bytes], stored: Metadata, bits: int) -> dict[str, Any]:
    """The `Image` fields that say what the samples mean."""
    if b"cICP" in named:
        primaries, transfer, _matrix, is_full_range = named[b"cICP"]
        scale = 256 if bits == 16 else 1
        levels = {} if is_full_range else {"black": 16 * scale, "white": 235 * scale}
        return profiles.from_code_points(primaries, transfer) | levels
    if named.get(b"iCCP", b"").startswith(profiles.PQ_PROFILE_NAME):
        return profiles.from_code_points(profiles.BT2020, profiles.PQ_TRANSFER)
    if stored.icc or not named.keys() & CHUNKS:
        return exif.colour(stored.icc, directories.parse(stored.exif))
    if b"sRGB" in named:
        return {}
    exponent = int.from_bytes(named.get(b"gAMA", b""))
    gamma = _UNIT / exponent if exponent else 2.2
    matrix = spaces.IDENTITY
    if b"cHRM" in named:
        _white_x, _white_y, *corners = (np.frombuffer(named[b"cHRM"], ">u4") / _UNIT).tolist()
        matrix = spaces.to_srgb(tuple(corners))
    # Programs write a gamma of 1/2.2 to mean sRGB.
    means_srgb = abs(gamma - 2.2) < 0.03 and np.allclose(matrix, spaces.IDENTITY, atol=2e-3)
    return profiles.described(SRGB if means_srgb else Gamma(gamma), matrix)

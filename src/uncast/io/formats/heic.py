"""HEIC, through pillow-heif: libde265 decodes it and x265 encodes it."""

import io
from types import ModuleType
from typing import IO

import numpy as np

from uncast.core.bands import cores
from uncast.core.image import Image, as_stored
from uncast.errors import needs_extra
from uncast.io.containers.items import Container
from uncast.io.formats.heif import details, geometry
from uncast.io.formats.heif import file as heif
from uncast.io.formats.heif.grafting import Coding

QUALITY = 68
_LOSSLESS = -1
_CHROMAS = ("400", "420", "422", "444")
_CHROMA_AT = 16
"""In the `hvcC` box."""
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def _pillow_heif() -> ModuleType:
    with needs_extra("heic"):
        import pillow_heif
    return pillow_heif


def read(file: IO[bytes]) -> Image:
    return heif.read(file.read(), "heic", _decode)


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    return heif.write(image, file, quality, _encode)


def _decode(data: bytes, container: Container) -> tuple[np.ndarray, Coding]:
    picture = _pillow_heif().open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    samples = np.array(as_stored(np.asarray(picture), geometry.orientation(container.main)), order="C")
    points = details.code_points(container, container.main)
    if not points and (stream := picture.info.get("nclx_profile")):
        points = stream["color_primaries"], stream["transfer_characteristics"], stream["matrix_coefficients"]
    chroma = _CHROMAS[geometry.first_tile(container).property(b"hvcC")[_CHROMA_AT] & 3]
    return samples, Coding(picture.info["bit_depth"], chroma, points)


def _encode(samples: np.ndarray, coding: Coding) -> bytes:
    mode = _MODES[np.atleast_3d(samples).shape[2]] + ("" if coding.bits == 8 else f";{coding.bits}")
    primaries, transfer, matrix = coding.written_points
    # Nearly all of x265's time goes into choosing blocks of 8 and 4 pixels, which `ultrafast` does without. For a
    # still at this quality that costs bytes and not fidelity.
    speed = {"preset": "ultrafast", "x265:signhide": "1", "x265:frame-threads": "1"}
    threads = {"x265:pools": "none" if cores() == 1 else str(cores())}
    buffer = io.BytesIO()
    _pillow_heif().encode(
        mode,
        samples.shape[1::-1],
        samples.tobytes(),
        buffer,
        quality=_LOSSLESS if coding.is_lossless else coding.quality or QUALITY,
        chroma=420 if coding.chroma == "400" else int(coding.chroma),
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=matrix,
        full_range_flag=1,
        enc_params=speed | threads,
    )
    return buffer.getvalue()

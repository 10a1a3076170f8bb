"""Camera RAW through LibRaw, read as demosaiced sensor RGB."""

import mmap
import operator
import re
import struct
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import rawpy

from uncast.colour.spaces import SRGB_TO_XYZ
from uncast.core.image import Image, Metadata, grey_as_rgb
from uncast.errors import UncastError, naming
from uncast.io.containers import directories
from uncast.io.containers.directories import (
    ASCII,
    DNG_VERSION,
    EXIF,
    GPS,
    MAKER_NOTE,
    ORIENTATION,
    RATIONAL,
    SUB_IFDS,
    Directory,
    Tag,
)
from uncast.io.limits import check_size
from uncast.io.metadata import exif


def levels(path: Path) -> tuple[int, int]:
    """The sensor's black and white levels."""
    with naming(path, "LibRaw cannot decode it"), rawpy.imread(str(path)) as raw:
        return min(raw.black_level_per_channel), raw.white_level


def read(path: Path, quick: bool = False) -> Image:
    """`quick` gives half the size without demosaicing, which is all that an estimate needs."""
    with path.open("rb") as file, rawpy.RawPy() as raw:
        head = file.read(1 << 21)
        first = directories.parse(head) if head[:2] in (b"II", b"MM") and head[6:10] != b"HEAP" else Directory("<")
        check_size(first.number(256), first.number(257))
        if DNG_VERSION in first.tags:
            _check_whole(path)
        file.seek(max(0, file.seek(0, 2) - 65536))
        tail = file.read()
        file.seek(0)
        try:
            raw.open_buffer(file)
            raw.unpack()
            check_size(raw.sizes.width, raw.sizes.height)
            if raw.num_colors > 3:
                raise UncastError(f"four-colour sensors ({raw.color_desc.decode()}) are not supported")
            matrix, as_shot, tiff = _to_srgb(raw), _as_shot(raw), _basic_exif(raw, head, tail, first)
            # The camera's own white level, where it gives one, is often below the format's.
            white = min(filter(None, raw.camera_white_level_per_channel or ()), default=None)
            pixels = raw.postprocess(
                half_size=quick,
                user_wb=[1, 1, 1, 1],
                user_sat=white if white and raw.white_level / 2 < white < raw.white_level else None,
                output_color=rawpy.ColorSpace.raw,
                gamma=(1, 1),
                no_auto_bright=True,
                output_bps=16,
            )
        except rawpy.LibRawError as error:
            reason = error.args[0].decode() if error.args and isinstance(error.args[0], bytes) else error
            raise UncastError(f"LibRaw cannot decode this RAW file ({reason})") from error
    pixels = pixels if pixels.shape[2] == 3 else grey_as_rgb(pixels[..., 0])
    return Image(pixels, "raw", matrix=matrix, as_shot=as_shot, metadata=Metadata("raw", exif=tiff))


def _check_whole(path: Path) -> None:
    """LibRaw fills in the missing part of a lossy DNG without a word."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first = directories.parse(data)
        for page in (first, *(directories.parse(data, at) for at in first.numbers(SUB_IFDS))):
            starts, lengths = page.numbers(273) + page.numbers(324), page.numbers(279) + page.numbers(325)
            if max(map(operator.add, starts, lengths, strict=False), default=0) > len(data):
                raise UncastError("the RAW data is cut off")


def _to_srgb(raw: Any) -> np.ndarray | None:
    """From sensor RGB, not yet balanced, to linear sRGB."""
    balanced, daylight = raw.color_matrix[:, :3].astype(float), np.array(raw.daylight_whitebalance[:3])
    from_xyz = raw.rgb_xyz_matrix[:3].astype(float)
    if abs(np.linalg.det(balanced)) > 1e-3 and daylight.min() > 0 and np.ptp(daylight) > 0:
        return balanced * daylight
    if abs(np.linalg.det(from_xyz)) > 1e-3:
        return np.linalg.inv(from_xyz @ SRGB_TO_XYZ)
    return balanced if abs(np.linalg.det(balanced)) > 1e-3 else None


def _as_shot(raw: Any) -> np.ndarray | None:
    gains = np.array(raw.camera_whitebalance[:3], float)
    return 1 / gains if 0 < gains.max() < 20 * gains.min() and np.ptp(gains) > 0 else None


def _basic_exif(raw: Any, head: bytes, tail: bytes, first: Directory) -> bytes:
    """The camera, lens, exposure, time and place, from wherever this format keeps them."""
    if not first.children and (at := head.find(b"CMT1")) > 0:  # CR3 has a box for each directory.
        first = directories.parse(head[at + 4 :])
        boxes = {EXIF: head.find(b"CMT2"), GPS: head.find(b"CMT4")}
        first.children = {code: directories.parse(head[at + 4 :]) for code, at in boxes.items() if at > 0}
    elif not first.children and (at := head.find(exif.PREFIX)) > 0:  # In the embedded preview.
        first = directories.parse(head[at + 6 :])
    basic = exif.descriptive(first)
    basic.tags.pop(ORIENTATION, None)  # LibRaw turns the pixels upright.
    details = basic.children.setdefault(EXIF, Directory(basic.order))
    details.children.clear()
    for code in (MAKER_NOTE, 0xA002, 0xA003, 0xA302):
        details.tags.pop(code, None)
    details.set_number(0xA001, 1)
    shot = raw.other
    for code, value in {0x829A: shot.shutter_speed, 0x829D: shot.aperture, 0x920A: shot.focal_length}.items():
        if 0 < value < 1e5:
            ratio = Fraction(value).limit_denominator(32000).as_integer_ratio()
            details.tags.setdefault(code, Tag(RATIONAL, struct.pack(f"{basic.order}II", *ratio)))
    if 0x8827 not in details.tags and 0 < shot.iso_speed < 65536:
        details.set_number(0x8827, round(shot.iso_speed))
    texts = [(basic, 0x13B, shot.artist), (details, 0xA434, raw.lens.model)]
    if head[6:10] == b"HEAP" and (camera := re.search(rb"(Canon)\0(Canon [ -~]+)\0", tail)):  # CRW
        texts += [(basic, 0x10F, camera[1].decode()), (basic, 0x110, camera[2].decode())]
    with suppress(AttributeError):
        texts.append((details, 0x9003, shot.timestamp.strftime("%Y:%m:%d %H:%M:%S") * (shot.timestamp.year > 1970)))
    for directory, code, text in texts:
        if text:
            directory.tags.setdefault(code, Tag(ASCII, text.encode() + b"\0"))
    return directories.as_exif(basic)

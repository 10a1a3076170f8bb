"""Read and write JPEG XL. libjxl codes the picture, and we put the boxes around it."""

from dataclasses import dataclass, field, replace
from typing import IO, Any

import imagecodecs
import numpy as np

from uncast.colour.curves import LINEAR
from uncast.core.bands import cores
from uncast.core.image import Image, Metadata, join_channels
from uncast.errors import UncastError
from uncast.io.containers import boxes, directories
from uncast.io.containers.boxes import Box
from uncast.io.conversion import depth, integer_samples, times_alpha
from uncast.io.formats.assembly import assembled
from uncast.io.formats.jxl import header
from uncast.io.limits import MOST_TEXT, check_size
from uncast.io.metadata import exif, profiles, signatures, xmp
from uncast.io.metadata.outgoing import NOTHING, outgoing

QUALITY = 94
_CODESTREAM = b"\xff\x0a"
_FRONT = [Box(b"JXL ", b"\r\n\x87\n"), Box(b"ftyp", b"jxl \0\0\0\0jxl ")]
_CODESTREAM_BOXES = (b"jxlc", b"jxlp")
_REBUILDS_JPEG, _GAIN_MAP = b"jbrd", b"jhgm"
_UNDERSTOOD = (b"JXL ", b"ftyp", b"jxll", *_CODESTREAM_BOXES, b"jxli", b"free", b"Exif", b"xml ", _REBUILDS_JPEG)
_P3 = 11
"""JPEG XL's number for these primaries. Its others are those of ITU-T H.273."""
_USUAL_NITS = {profiles.PQ_TRANSFER: 10_000, profiles.HLG_TRANSFER: 1000}
"""The intensity targets that libjxl writes, where they are not the default. imagecodecs cannot ask for others."""


@dataclass(frozen=True)
class Native:
    stored: Metadata = NOTHING
    is_lossless: bool = False
    others: list[Box] = field(default_factory=list)
    is_premultiplied: bool = False


def read(file: IO[bytes]) -> Image:
    data = file.read()
    info = imagecodecs.jpegxl_info(data, keeporientation=True)
    if info["frames"] > 1:
        raise UncastError("animated JPEG XL is not supported")
    if [channel.name for channel in info["extrachannels"]] not in ([], ["ALPHA"]):
        raise UncastError("JPEG XL with CMYK, depth or spot colour channels is not supported")
    check_size(*info["shape"][:2])
    found = [] if data.startswith(_CODESTREAM) else [_unpacked(box) for box in boxes.parse(data)]
    named = dict(found)
    tiff, packet = named.get(b"Exif", b""), named.get(b"xml ", b"")
    tiff = tiff[4 + int.from_bytes(tiff[:4]) :]
    others = [box for box in found if box.kind not in _UNDERSTOOD and not signatures.is_box(*box)]
    lost = signatures.lost(any(signatures.is_box(*box) for box in found) or xmp.is_signed(packet))
    if _REBUILDS_JPEG in named:
        lost += ("the data to rebuild its original JPEG",)
    stated = header.parse(_codestream_start(found) if found else data)
    usual_nits = _USUAL_NITS.get(info["transfer"], header.Header().intensity_target)
    if stated.intensity_target != usual_nits:
        lost += (f"the intensity target of {stated.intensity_target:g} nits",)
    kinds = ["the gain map" if box.kind == _GAIN_MAP else "the maker's own boxes" for box in others]
    icc, fields = _colour(info)
    stored = Metadata(
        "jxl",
        int(info["orientation"]),
        tiff,
        icc,
        packet,
        bound=tuple(dict.fromkeys(kinds)),
        lost=lost,
        dpi=exif.dpi(directories.parse(tiff)),
    )
    samples = imagecodecs.jpegxl_decode(data, keeporientation=True, numthreads=cores())
    white = None if samples.dtype.kind == "f" else 2 ** info["bitspersample"] - 1
    if stated.is_premultiplied:
        samples[..., :-1] = times_alpha(samples[..., :-1], samples[..., -1], white or 1, -1)
    native = Native(stored, not info["xyb"] and _REBUILDS_JPEG not in named, others, stated.is_premultiplied)
    return assembled([samples], stored, native, white=white, **fields)


def _codestream_start(found: list[Box]) -> bytes:
    """It lies in one box, or in parts that each begin with their number."""
    parts = [box.body[4:] if box.kind == b"jxlp" else box.body for box in found if box.kind in _CODESTREAM_BOXES]
    return b"".join(part[: header.LONGEST] for part in parts)


def _unpacked(box: Box) -> Box:
    """Metadata may be compressed, in a box that starts with the real type."""
    if box.kind != b"brob":
        return box
    return Box(box.body[:4], bytes(imagecodecs.brotli_decode(box.body[4:], out=MOST_TEXT)))


def _colour(info: dict[str, Any]) -> tuple[bytes, dict[str, Any]]:
    """The profile, and the `Image` fields that say what the samples mean. libjxl makes a profile for any file."""
    primaries, transfer = info["primaries"], info["transfer"]
    is_named = primaries in (None, profiles.BT709, profiles.BT2020, _P3) and info["whitepoint"] == 1
    if is_named and transfer in (profiles.SRGB_TRANSFER, profiles.LINEAR_TRANSFER, *profiles.HDR_TRANSFERS.values()):
        return b"", profiles.from_code_points(int(primaries or profiles.BT709), int(transfer))
    return info["iccprofile"], profiles.from_icc(info["iccprofile"])


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    native = image.metadata.native if isinstance(image.metadata.native, Native) else Native()
    is_lossless = quality == 100 or (quality is None and native.is_lossless)
    samples, layout = _samples(image)
    if native.is_premultiplied and image.alpha is not None:
        white = 2 ** layout.get("bitspersample", 1) - 1
        samples = np.dstack([times_alpha(samples[..., :-1], samples[..., -1], white, 1), samples[..., -1]])
        layout["extrasample"] = imagecodecs.JPEGXL.EXTRA.ASSOCALPHA
    new = outgoing(image, dpi_in_exif=True)
    coded = imagecodecs.jpegxl_encode(
        samples, None if is_lossless else quality or QUALITY, numthreads=cores(), **layout, **_tagging(image, new.icc)
    )
    described = [Box(b"Exif", bytes(4) + new.exif)] if new.exif else []
    described += [Box(b"xml ", new.xmp)] if new.xmp else []
    file.write(_wrapped(bytes(coded), [*described, *native.others]))
    return []


def _samples(image: Image) -> tuple[np.ndarray, dict[str, Any]]:
    layout = {"photometric": "gray" if image.is_grey else "rgb", "frames": False, "hasalpha": image.alpha is not None}
    if image.pixels.dtype in (np.float16, np.float32) and (image.levels.black, image.levels.white) == (0, 1):
        return np.ascontiguousarray(join_channels(image)), layout
    if image.pixels.dtype.kind == "f":
        return _samples(replace(image, pixels=image.levels.fractions(image.pixels), black=0, white=None))
    bits = min(depth(image), 16)
    return integer_samples(image, bits), layout | {"bitspersample": bits}


def _tagging(image: Image, icc: bytes) -> dict[str, Any]:
    """Numbers where they can say what the samples mean, and otherwise the profile."""
    if image.space.curve in profiles.HDR_TRANSFERS:
        primaries, transfer = profiles.code_points(image)
        return {"primaries": _P3 if primaries == profiles.P3 else primaries, "transfer": transfer}
    is_linear = image.space.curve == LINEAR
    if icc and (image.metadata.icc or image.matrix is not None or not is_linear):
        return {"iccprofile": icc}
    return {"transfer": profiles.LINEAR_TRANSFER if is_linear else profiles.SRGB_TRANSFER}


def _wrapped(coded: bytes, others: list[Box]) -> bytes:
    """libjxl gives a bare codestream, or a container where the picture needs a box that states its level."""
    if not others:
        return coded
    found = [*_FRONT, Box(b"jxlc", coded)] if coded.startswith(_CODESTREAM) else boxes.parse(coded)
    at = next(index for index, box in enumerate(found) if box.kind in _CODESTREAM_BOXES)
    return boxes.packed([*found[:at], *others, *found[at:]])

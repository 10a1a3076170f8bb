"""What a file's colour information means, as the `Image` fields `encoding`, `curve` and `matrix`."""

import struct
from functools import lru_cache
from typing import Any

import imagecodecs
import numpy as np

from uncast.colour import spaces
from uncast.colour.curves import HLG, LINEAR, PQ, SRGB, Curve, Gamma, SampledCurve
from uncast.colour.spaces import IDENTITY
from uncast.core.image import Image
from uncast.errors import UncastError

ADOBE_RGB = {"curve": Gamma(563 / 256), "matrix": spaces.to_srgb(spaces.ADOBE_RGB)}

_PRIMARIES = {  # ITU-T H.273, table 2. Unspecified (2) is taken as BT.709.
    **dict.fromkeys((0, 1, 2), spaces.BT709),
    4: (0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    **dict.fromkeys((6, 7), (0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),
    9: spaces.BT2020,
    **dict.fromkeys((11, 12), spaces.DISPLAY_P3),
}
_CURVES: dict[int, Curve] = {  # Table 3. Viewers show the video curves much as they show sRGB.
    **dict.fromkeys((0, 1, 2, 6, 7, 11, 13, 14, 15), SRGB),
    4: Gamma(2.2),
    5: Gamma(2.8),
    8: LINEAR,
    16: PQ,
    18: HLG,
}
BT709, UNSPECIFIED, BT2020, P3 = 1, 2, 9, 12
LINEAR_TRANSFER, SRGB_TRANSFER, PQ_TRANSFER, HLG_TRANSFER = 8, 13, 16, 18
HDR_TRANSFERS: dict[Curve, int] = {PQ: PQ_TRANSFER, HLG: HLG_TRANSFER}
PQ_PROFILE_NAME = b"ITUR_2100_PQ_FULL"


def described(curve: Curve, matrix: np.ndarray) -> dict[str, Any]:
    is_plain = np.allclose(matrix, IDENTITY, atol=2e-3)
    return {"encoding": "linear" if curve == LINEAR else "srgb", "curve": curve, "matrix": None if is_plain else matrix}


def from_code_points(primaries: int, transfer: int) -> dict[str, Any]:
    """From the numbers in PNG's cICP, HEIF's nclx, or a video stream."""
    if transfer not in _CURVES:
        raise UncastError(f"transfer curve {transfer} is not supported")
    if primaries not in _PRIMARIES:
        raise UncastError(f"colour primaries {primaries} are not supported")
    return described(_CURVES[transfer], spaces.to_srgb(_PRIMARIES[primaries]))


def code_points(image: Image) -> tuple[int, int]:
    """The primaries and the transfer curve to write: those of HDR or of plain sRGB. For the rest a profile speaks."""
    if image.space.curve not in HDR_TRANSFERS:
        return (BT709, SRGB_TRANSFER) if is_srgb(image) else (UNSPECIFIED, UNSPECIFIED)
    matrix = IDENTITY if image.matrix is None else image.matrix
    for number in (BT709, BT2020, P3, *_PRIMARIES):
        if np.allclose(spaces.to_srgb(_PRIMARIES[number]), matrix, atol=2e-3):
            return number, HDR_TRANSFERS[image.space.curve]
    raise UncastError("an HDR picture needs standard primaries, such as those of BT.2020 or Display P3")


def is_hdr(fields: dict[str, Any]) -> bool:
    return fields.get("curve") in HDR_TRANSFERS


def is_for_grey(profile: bytes) -> bool:
    return profile[16:20] == b"GRAY"


def is_srgb(image: Image) -> bool:
    return image.matrix is None and image.space.curve == SRGB


def _hdr_code_points(profile: bytes) -> tuple[int, int] | None:
    """An HDR profile's tables are only a stand-in. Its `cicp` tag or, before ICC 4.4, its name says what it is."""
    tag = profile.partition(b"cicp\0\0\0\0")[2][:2]
    if len(tag) == 2 and tag[1] in HDR_TRANSFERS.values():
        return tag[0], tag[1]
    return (BT2020, PQ_TRANSFER) if PQ_PROFILE_NAME in profile else None


@lru_cache(16)
def from_icc(profile: bytes) -> dict[str, Any]:
    """Measure a profile's curve and primaries with Little CMS, so that table profiles work like matrix ones."""
    if is_for_grey(profile):
        return {}
    if points := _hdr_code_points(profile):
        return from_code_points(*points)
    steps = np.linspace(0, 1, 1021, dtype=np.float32)
    mixed = np.array([[0.7, 0.5, 0.3], [0.3, 0.6, 0.4], [0.4, 0.3, 0.7], [0.6, 0.6, 0.45], [0.6, 0.3, 0.3]], np.float32)
    try:
        greys, measured = (
            imagecodecs.cms_transform(
                probes[None], profile, _icc(LINEAR, IDENTITY), colorspace="rgb", outcolorspace="rgb", intent=1
            )[0].astype(np.float64)
            for probes in (np.repeat(steps[:, None], 3, axis=1), mixed)
        )
    except Exception as error:
        raise UncastError("its ICC profile is damaged, or is not for RGB") from error
    black, ramp = greys[0], greys[:, 1] - greys[0, 1]
    ramp = np.maximum.accumulate(ramp / ramp[-1]).clip(0, 1)
    known = (SRGB, LINEAR, Gamma(563 / 256), Gamma(1.8))
    curve = next((c for c in known if abs(c.decode(steps) - ramp).max() < 4e-4), SampledCurve(tuple(ramp)))
    matrix = np.linalg.lstsq(curve.decode(mixed.astype(np.float64)), measured - black)[0].T
    if not abs(curve.decode(mixed) @ matrix.T + black - measured).max() < 0.03:
        raise UncastError("its ICC profile is not close to three primaries and a curve; convert it to one that is")
    return described(curve, matrix / matrix.sum(axis=1, keepdims=True))


def icc_for(image: Image) -> bytes:
    """The profile to write with an image: its own, or one that says what it is where nothing else will."""
    needs_none = is_srgb(image) or image.space.curve in HDR_TRANSFERS or image.space.is_sensor or image.is_grey
    if image.metadata.icc or needs_none:
        return image.metadata.icc
    return _icc(image.space.curve, IDENTITY if image.matrix is None else image.matrix)


def _icc(curve: Curve, matrix: np.ndarray) -> bytes:
    xyz = spaces.SRGB_TO_XYZ @ matrix
    shape: dict[str, Any] = (
        {"gamma": curve.gamma}
        if isinstance(curve, Gamma)
        else {"transferfunction": np.rint(curve.decode(np.linspace(0, 1, 1024)) * 65535).astype(np.uint16)}
    )
    primaries = (xyz / xyz.sum(0))[:2].T.ravel().tolist()
    profile = bytearray(imagecodecs.cms_profile("rgb", whitepoint=spaces.D65, primaries=primaries, **shape))
    profile[24:36] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)  # With a fixed date, the same work gives the same file.
    return bytes(profile)

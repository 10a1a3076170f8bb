"""A RAW file's colour matrices, its own white balance, and the look of its embedded preview."""

import io
from typing import Any

import numpy as np
import PIL.Image
import rawpy

from uncast.colour.camera import Calibration, Camera, as_rows
from uncast.colour.spaces import SRGB_TO_XYZ, XYZ_TO_SRGB
from uncast.core.image import Image, upright
from uncast.correction import matching
from uncast.io.containers.directories import Directory
from uncast.io.formats.raw.dng import Code, Dng, reals
from uncast.io.metadata import exif


def calibrations(raw: Any, dng: Dng | None) -> tuple[Calibration, ...]:
    """A DNG's own or, for other formats, the daylight one that LibRaw has for the camera."""
    if dng and (stated := dng.calibrations):
        return stated
    balanced, daylight = raw.color_matrix[:, :3].astype(float), np.array(raw.daylight_whitebalance[:3])
    from_xyz = raw.rgb_xyz_matrix[:3].astype(float)
    if _is_matrix(balanced) and daylight.min() > 0 and np.ptp(daylight) > 0:
        from_srgb = np.linalg.inv(balanced * daylight)
    elif _is_matrix(from_xyz):
        from_srgb = from_xyz @ SRGB_TO_XYZ
    elif _is_matrix(balanced):
        from_srgb = np.linalg.inv(balanced)
    else:
        return ()
    return (Calibration(6500, as_rows(from_srgb)),)


def _is_matrix(matrix: np.ndarray) -> bool:
    return bool(abs(np.linalg.det(matrix)) > 1e-3)


def as_shot(raw: Any, dng: Dng | None, camera: Camera) -> np.ndarray | None:
    """The light that the camera recorded, in sensor RGB, unless it is missing or absurd."""
    light = _stated_light(dng, camera) if dng else None
    gains = np.array(raw.camera_whitebalance[:3], float)
    if light is None and gains.min() > 0 and np.ptp(gains) > 0:  # Equal gains are LibRaw's stand-in for none.
        light = 1 / gains
    return light if light is not None and 0 < light.max() < 20 * light.min() else None


def _stated_light(dng: Dng, camera: Camera) -> np.ndarray | None:
    if (neutral := reals(dng.first, Code.AS_SHOT_NEUTRAL, 3)) is not None:
        return neutral
    if (xy := reals(dng.first, Code.AS_SHOT_WHITE_XY, 2)) is None:
        return None
    srgb = XYZ_TO_SRGB @ [*xy, 1 - xy.sum()]
    to_srgb = camera.to_srgb_for(srgb)
    return None if to_srgb is None else np.linalg.solve(to_srgb, srgb)


def embedded_preview(raw: Any, first: Directory, orientation: int, side: int = 4 * matching.CELLS) -> Image | None:
    """The camera's own picture, upright, and decoded at no more than a few times `side` where it is a JPEG."""
    picture: PIL.Image.Image
    try:
        thumbnail = raw.extract_thumb()
        if thumbnail.format == rawpy.ThumbFormat.JPEG:
            picture = PIL.Image.open(io.BytesIO(thumbnail.data), formats=["JPEG"])
            picture.draft("RGB", (side, side))
        else:
            picture = PIL.Image.fromarray(thumbnail.data)
        pixels = np.asarray(picture.convert("RGB"))
        return Image(upright(pixels, orientation), **exif.colour(picture.info.get("icc_profile", b""), first))
    except rawpy.LibRawError, OSError, ValueError, TypeError, PIL.Image.DecompressionBombError:
        return None  # The photo itself is whole without it.

"""Lightroom and Camera Raw: `crs` properties in NAME.xmp (Adobe's "Camera Raw namespace")."""

from pathlib import Path

import numpy as np

from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.errors import UncastError
from uncast.io.metadata.sidecar.packet import CAMERA_RAW, Packet


def path_for(photo: Path) -> Path:
    names = photo.with_suffix(".xmp"), photo.with_suffix(".XMP")
    return next((path for path in names if path.exists()), names[0])


def settings(grey: np.ndarray, image: Image) -> dict[str, object]:
    if image.metadata.format != "raw":
        raise UncastError("Lightroom reads no sidecar for a finished photo; correct the photo itself instead")
    light = Illuminant(grey).measured_in(image.space)
    if light.kelvin is None or light.tint is None:
        raise UncastError("this camera's colour matrix is not known, so its light has no temperature")
    return {
        "WhiteBalance": "Custom",
        "Temperature": round(np.clip(light.kelvin, 2000, 50000)),
        "Tint": f"{round(np.clip(light.tint, -150, 150)):+d}",
        "HasSettings": "True",
    }


def updated(sidecar: bytes, values: dict[str, object]) -> bytes:
    packet = Packet(sidecar)
    packet.set(CAMERA_RAW, "crs", values)
    return packet.as_bytes()

"""RawTherapee: the White Balance group in NAME.EXT.pp3, on that program's own scale of temperature and tint."""

import re
from pathlib import Path

import numpy as np

from uncast.colour.spaces import XYZ_TO_SRGB
from uncast.core.image import Image
from uncast.errors import UncastError

_GROUP = "[White Balance]"
_LOCI = (
    (
        np.arange(1500, 4001),
        (2.13389, -5.5872, 5.33537, -0.99263, 1.02413),
        (8.84733, -23.28077, 24.37473, -12.2589, 2.54504),
    ),
    (
        np.geomspace(4001, 25000, 4000).round(),
        (-25.43394, 17.36141, -1.23736, -0.24539, 0.97926),
        (-175.96048, 136.18644, -24.97807, -5.79885, 2.20103),
    ),
)
"""RawTherapee's whites are a black body and then CIE daylight, as its own table of the 10° observer sees them,
which is a few percent from the CIE's. For each: the temperatures, and X / Y and Z / Y as polynomials in 1000 / kelvin.
"""

type Settings = tuple[dict[str, object], bool]
"""The group's keys, and whether the photo is a RAW."""


def path_for(photo: Path) -> Path:
    return photo.with_name(f"{photo.name}.pp3")


def settings(grey: np.ndarray, image: Image) -> Settings:
    red, green, blue = _as_it_sees(grey, image)
    kelvins, whites = _whites()
    nearest = abs(whites[:, 2] / whites[:, 0] - blue / red).argmin()
    white = whites[nearest]
    values = {
        "Enabled": "true",
        "Setting": "Custom",
        "Temperature": round(kelvins[nearest]),
        "Green": f"{np.clip(white[1] / white[0] * red / green, 0.02, 10):.4f}",
        "Equal": 1,
        "TemperatureBias": 0,
        "StandardObserver": "TEN_DEGREES",
    }
    return values, image.camera is not None


def _as_it_sees(grey: np.ndarray, image: Image) -> np.ndarray:
    """It divides a finished photo's stored values by the white, and takes a RAW's through the daylight matrix alone."""
    if image.camera is None:
        return image.space.curve.encode(grey)
    if not image.camera.calibrations:
        raise UncastError("this camera's colour matrix is not known, so its light has no temperature")
    daylight = max(image.camera.calibrations, key=lambda calibration: calibration.kelvin)
    return np.linalg.solve(daylight.from_srgb, grey)


def _whites() -> tuple[np.ndarray, np.ndarray]:
    """Every temperature, and its white in linear sRGB."""
    xyz = [
        np.column_stack([np.polyval(x, 1000 / kelvins), np.ones(len(kelvins)), np.polyval(z, 1000 / kelvins)])
        for kelvins, x, z in _LOCI
    ]
    return np.concatenate([locus[0] for locus in _LOCI]), np.concatenate(xyz) @ XYZ_TO_SRGB.T


def updated(sidecar: bytes, wanted: Settings) -> bytes:
    """Every other line stays as it is."""
    values, is_raw = wanted
    text = sidecar.decode("utf-8-sig", "surrogateescape")
    if not text.strip():
        # A sidecar replaces the default profile, whose tone curve a RAW would look dull without.
        text = "[Exposure]\nHistogramMatching=true\n\n" if is_raw else ""
    ending = "\r\n" if "\r\n" in text else "\n"
    lines, group = [], ""
    for line in re.split(r"\r\n?|\n", text.rstrip("\r\n")) if text else ():
        if not re.fullmatch(r"\s*(#.*|\[.+\]\s*|[^=]+=.*|)", line):
            raise UncastError("is not a RawTherapee profile, and was left as it is")
        group = line.strip() if line.lstrip().startswith("[") else group
        if group != _GROUP or line.partition("=")[0].strip() not in values:
            lines.append(line)
    if _GROUP not in map(str.strip, lines):
        lines += ["", _GROUP] if lines else [_GROUP]
    at = [line.strip() for line in lines].index(_GROUP) + 1
    lines[at:at] = [f"{key}={value}" for key, value in values.items()]
    return ending.join([*lines, ""]).encode("utf-8", "surrogateescape")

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
        (2.15183, -5.59849, 5.30688, -0.96429, 1.00637),
        (8.92571, -23.35212, 24.2603, -12.07693, 2.47471),
    ),
    (
        np.geomspace(4001, 25000, 4000).round(),
        (-27.45496, 18.32941, -1.24283, -0.25813, 0.9659),
        (-174.66346, 134.39395, -24.3673, -5.7439, 2.14146),
    ),
)
"""RawTherapee's whites are a black body and then CIE daylight, as the 10° observer sees them. For each: the
temperatures, and X / Y and Z / Y as polynomials in 1000 / kelvin, fitted to the CIE's tables."""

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
    for line in text.rstrip("\r\n").replace("\r\n", "\n").split("\n") if text else ():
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

"""When and how a photo was taken, by its EXIF."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from uncast.io.containers import directories, tags

_FRACTION_OF_SECOND, _BODY_SERIAL_NUMBER = 37521, 42033


@dataclass(frozen=True)
class Capture:
    """What the camera recorded."""

    time: float | None = None
    """Seconds, by the camera's own clock."""
    model: bytes = b""
    serial: bytes = b""
    brightness: float | None = None
    """The exposure value at ISO 100, in stops."""

    def same_camera(self, other: Capture) -> bool:
        return self.model == other.model and (self.serial == other.serial or not (self.serial and other.serial))

    def seconds_from(self, other: Capture) -> float | None:
        return None if self.time is None or other.time is None else abs(self.time - other.time)


def capture_in(exif: bytes) -> Capture:
    first = directories.parse(exif)
    details = first.child(tags.EXIF)
    time = brightness = None
    with suppress(ValueError):  # A camera whose clock was never set writes blanks or zeros.
        taken = datetime.strptime(_text(details, tags.TIME_TAKEN).decode(), "%Y:%m:%d %H:%M:%S")
        time = taken.replace(tzinfo=UTC).timestamp()
        time += float(b"0." + _text(details, _FRACTION_OF_SECOND))
    with suppress(ValueError, ZeroDivisionError):
        exposure = _ratio(details, tags.EXPOSURE_TIME) * details.number(tags.ISO) / 100
        brightness = math.log2(_ratio(details, tags.F_NUMBER) ** 2 / exposure)
    return Capture(time, _text(first, tags.MODEL), _text(details, _BODY_SERIAL_NUMBER), brightness)


def _text(directory: directories.Directory, code: int) -> bytes:
    return directory.value(code).strip(b"\0 ")


def _ratio(directory: directories.Directory, code: int) -> float:
    numerator, denominator = np.frombuffer(directory.value(code), f"{directory.order}u4").tolist()
    return numerator / denominator

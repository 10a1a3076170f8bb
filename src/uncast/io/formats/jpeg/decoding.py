"""Decode a JPEG's picture, and make sure that all of it is there. libjpeg fills in what is missing without a word."""

import re
import zlib

import imagecodecs
import numpy as np

from uncast.errors import UncastError
from uncast.io.containers import segments
from uncast.io.containers.segments import END, SCAN, Frame, Segment, Stream
from uncast.io.limits import check_claim, check_size

_FILL = 128
"""The value of every sample in a block that has no data."""
_RESTARTS = bytes(range(0xD0, 0xD8))
_RESTART = re.compile(rb"\xff([\xd0-\xd7])")
_NOISE = b"".join(bytes(range(1, 255, 3)) + bytes([0xFF, restart]) for restart in _RESTARTS + _RESTARTS[:1])
"""Coded data that means nothing, with every restart marker, so that a decoder that wants more will use it."""


def decode(data: bytes, stream: Stream, frame: Frame) -> np.ndarray:
    _check_header(frame, stream.end)
    return whole(data, stream, frame)


def whole(data: bytes, stream: Stream, frame: Frame) -> np.ndarray:
    """The samples of an 8-bit picture of any number of channels."""
    scans = [segment for segment in stream.segments if segment.marker == SCAN]
    _check_scans(scans, frame, stream.is_closed)
    if stream.is_closed and len(scans) == 1:
        _check_restarts(data, stream, scans[0])
        samples = imagecodecs.jpeg8_decode(data)
        if (samples[-1, -1] != _FILL).any():
            return samples
        del samples
    if frame.arithmetic:  # Its data may rightly stop short, so only the end marker tells.
        if not stream.is_closed:
            raise UncastError("the JPEG data is cut off")
        return imagecodecs.jpeg8_decode(data)
    return _decoded_twice(data[: segments.end_of_scan(data, scans[-1], stream.end)], stream.is_closed)


def _decoded_twice(coded: bytes, is_closed: bool) -> np.ndarray:
    """A whole picture is the same whatever follows its data."""
    if not is_closed:  # A copy that broke off may be padded with zeros.
        coded = coded[: len(coded.rstrip(b"\0")) + 4]
    coded = coded.rstrip(b"\xff")
    with_noise = zlib.crc32(imagecodecs.jpeg8_decode(coded + _NOISE + END))
    samples = imagecodecs.jpeg8_decode(coded + END)
    if zlib.crc32(samples) != with_noise:
        raise UncastError("the JPEG data is cut off: part of the picture is missing")
    return samples


def _check_restarts(data: bytes, stream: Stream, scan: Segment) -> None:
    """Restart markers count round from 0 to 7, so one that is out of turn shows a hole."""
    if any(segment.marker == segments.RESTART_INTERVAL for segment in stream.segments):
        found = b"".join(_RESTART.findall(data, scan.offset + len(scan.body), stream.end))
        if not (_RESTARTS * (1 + len(found) // 8)).startswith(found):
            raise UncastError("the JPEG data is damaged: part of the picture is missing")


def _check_header(frame: Frame, size: int) -> None:
    check_size(frame.width, frame.height)
    if frame.channels == 4:
        raise UncastError("CMYK is not supported; convert it to RGB first")
    if frame.depth != 8:
        raise UncastError(f"{frame.depth}-bit JPEG is not supported")
    if not frame.arithmetic:
        check_claim(frame.width, frame.height, frame.pixels / segments.MOST_PIXELS_A_BYTE, size)


def _check_scans(scans: list[Segment], frame: Frame, is_closed: bool) -> None:
    """Every coefficient of every component must be there. Without an end marker, so must its last bit."""
    present: dict[int, set[int]] = {}
    for scan in scans:
        first, last, bits = scan.body[-3:]
        is_last_pass = bits & 15 == 0
        for component in scan.body[1:-3:2]:
            coefficients = present.setdefault(component, set())
            if is_closed or is_last_pass:
                coefficients.update(range(first, last + 1))
    is_coarse = frame.progressive and any(len(coefficients) < 64 for coefficients in present.values())
    if is_coarse or len(present) < len(set(frame.components[::3])):
        raise UncastError("the JPEG data is cut off")

"""What a codestream's header says and imagecodecs does not pass on (ISO/IEC 18181-1, annex D)."""

import struct
from typing import NamedTuple

type Coding = tuple[tuple[int, int], ...]
"""A number starts with two bits that choose one of four pairs: a base, and how many bits are added to it."""

LONGEST = 4096
"""More bytes than these fields can take."""
_SIDE: Coding = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_SIDE: Coding = ((1, 6), (65, 8), (321, 10), (1345, 12))
_PREVIEW_EIGHTHS: Coding = ((16, 0), (32, 0), (1, 5), (33, 9))
_TICKS: Coding = ((100, 0), (1000, 0), (1, 10), (1, 30))
_SECONDS: Coding = ((1, 0), (1001, 0), (1, 8), (1, 10))
_LOOPS: Coding = ((0, 0), (0, 3), (0, 16), (0, 32))
_DEPTH: Coding = ((8, 0), (10, 0), (12, 0), (1, 6))
_CHANNELS: Coding = ((0, 0), (1, 0), (2, 4), (1, 12))
_SHIFT: Coding = ((0, 0), (3, 0), (4, 0), (1, 3))
_NAME_LENGTH: Coding = ((0, 0), (0, 4), (16, 5), (48, 10))
_ENUM: Coding = ((0, 0), (1, 0), (2, 4), (18, 6))
_CHROMATICITY: Coding = ((0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21))
_GREY, _XYB = 1, 2
_CUSTOM = 2


class Header(NamedTuple):
    is_premultiplied: bool = False
    intensity_target: float = 255
    """The nits of the brightest value."""


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data[:LONGEST], "little")

    def take(self, count: int = 1) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def number(self, coding: Coding) -> int:
        base, count = coding[self.take(2)]
        return base + self.take(count)


def parse(codestream: bytes) -> Header:
    """Of a picture that has no further channel but its alpha."""
    bits = _Bits(codestream)
    bits.take(16)  # The signature.
    _skip_size(bits)
    if bits.take():  # All is default.
        return Header()
    if has_extras := bits.take():
        _skip_extras(bits)
    _skip_depth(bits)
    bits.take()  # Whether 16-bit buffers will do.
    is_premultiplied = bool(bits.number(_CHANNELS)) and _is_premultiplied(bits)
    bits.take()  # Whether it is coded as XYB.
    _skip_colour(bits)
    if not has_extras or bits.take():
        return Header(is_premultiplied)
    (nits,) = struct.unpack(">e", bits.take(16).to_bytes(2))
    return Header(is_premultiplied, nits)


def _skip_size(bits: _Bits) -> None:
    is_small = bits.take()
    _skip_side(bits, is_small)
    if not bits.take(3):  # No usual aspect ratio.
        _skip_side(bits, is_small)


def _skip_side(bits: _Bits, is_small: int) -> None:
    if is_small:
        bits.take(5)
    else:
        bits.number(_SIDE)


def _skip_extras(bits: _Bits) -> None:
    bits.take(3)  # The orientation.
    if bits.take():  # A size to show it at.
        _skip_size(bits)
    if bits.take():  # A preview.
        side = _PREVIEW_EIGHTHS if bits.take() else _PREVIEW_SIDE
        bits.number(side)
        if not bits.take(3):
            bits.number(side)
    if bits.take():  # An animation.
        for coding in (_TICKS, _SECONDS, _LOOPS):
            bits.number(coding)
        bits.take()


def _skip_depth(bits: _Bits) -> None:
    is_float = bits.take()
    bits.number(_DEPTH)
    bits.take(4 if is_float else 0)


def _is_premultiplied(bits: _Bits) -> bool:
    if bits.take():  # Plain 8-bit alpha.
        return False
    bits.number(_ENUM)  # The channel's type.
    _skip_depth(bits)
    bits.number(_SHIFT)
    bits.take(8 * bits.number(_NAME_LENGTH))
    return bool(bits.take())


def _skip_colour(bits: _Bits) -> None:
    if bits.take():  # sRGB.
        return
    has_profile, space = bits.take(), bits.number(_ENUM)
    if has_profile:
        return
    if space != _XYB:
        _skip_points(bits, 1)  # The white.
        if space != _GREY:
            _skip_points(bits, 3)  # The primaries.
        if bits.take():  # A gamma.
            bits.take(24)
        else:
            bits.number(_ENUM)
    bits.number(_ENUM)  # The rendering intent.


def _skip_points(bits: _Bits, count: int) -> None:
    if bits.number(_ENUM) == _CUSTOM:
        for _ in range(2 * count):
            bits.number(_CHROMATICITY)

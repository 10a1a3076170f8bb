"""What the coded data of HEVC and AV1 shows without being decoded."""

from collections.abc import Iterator

from uncast.errors import UncastError

_HEVC_LENGTH_SIZE = slice(21, 22)
"""In the `hvcC` box."""
_FIRST_OTHER_UNIT = 32
"""Those of lower types hold the picture."""
_HOLE = bytes(16)
"""Three zeros in a row cannot occur in a unit (ITU-T H.265, 7.4.2.1), and they are what a lost sector reads as."""
_SEQUENCE_HEADER = 1


def is_damaged_hevc(data: bytes, configuration: bytes, may_be_padded: bool = False) -> bool:
    """Whether units that are each led by their length have a hole. Decoders draw nonsense from one, with no error."""
    size, at = 1 + (int.from_bytes(configuration[_HEVC_LENGTH_SIZE]) & 3), 0
    end = len(data.rstrip(b"\0")) if may_be_padded else len(data)
    while at + size < end:
        start = at + size
        at = start + int.from_bytes(data[at:start])
        if at > len(data) or (data.startswith(_HOLE, start) and not may_be_padded):
            return True
        unit = data[start:at].rstrip(b"\0") if may_be_padded else data[start:at]
        if unit and unit[0] >> 1 < _FIRST_OTHER_UNIT and _HOLE in unit:
            return True
    return False


def av1_size(data: bytes) -> tuple[int, int]:
    """The greatest width and height of its frames (AV1 specification, 5.5.1)."""
    header = next((body for kind, body in _av1_units(data) if kind == _SEQUENCE_HEADER), None)
    if header is None:
        raise UncastError("the AV1 data is damaged: it has no header")
    bits = _Bits(header)
    bits.take(4)  # The profile, and whether it is a still.
    if bits.take():  # A short header.
        bits.take(5)
    else:
        _skip_operating_points(bits)
    width_bits, height_bits = bits.take(4) + 1, bits.take(4) + 1
    return bits.take(width_bits) + 1, bits.take(height_bits) + 1


def _av1_units(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The type of each, and the start of its body."""
    at = 0
    while at < len(data):
        kind, has_extension, has_size = data[at] >> 3 & 15, data[at] & 4, data[at] & 2
        at += 2 if has_extension else 1
        size = 0 if has_size else len(data)
        for index, byte in enumerate(data[at : at + 8] if has_size else b""):
            size, at = size | (byte & 127) << 7 * index, at + 1
            if byte < 128:
                break
        yield kind, data[at : at + min(size, 512)]
        at += size


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._number, self._left = int.from_bytes(data), 8 * len(data)

    def take(self, count: int = 1) -> int:
        self._left -= count
        if self._left < 0:
            raise UncastError("the AV1 data is cut off")
        return self._number >> self._left & (1 << count) - 1


def _skip_operating_points(bits: _Bits) -> None:
    delay_bits = _skip_timing(bits) if bits.take() else 0
    has_display_delays = bits.take()
    for _ in range(bits.take(5) + 1):
        bits.take(12)  # Its layers.
        if bits.take(5) > 7:  # Higher levels have tiers.
            bits.take()
        if delay_bits and bits.take():
            bits.take(2 * delay_bits + 1)
        if has_display_delays and bits.take():
            bits.take(4)


def _skip_timing(bits: _Bits) -> int:
    """Gives the bits in a buffer's delay, or 0 without a model of the decoder."""
    bits.take(64)
    if bits.take():  # Frames at equal intervals, in a number that has as many bits as leading zeros.
        zeros = 0
        while not bits.take():
            zeros += 1
        bits.take(zeros)
    if not bits.take():
        return 0
    delay_bits = bits.take(5) + 1
    bits.take(42)
    return delay_bits

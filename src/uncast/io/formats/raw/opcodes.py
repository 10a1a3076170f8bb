"""A DNG's opcodes: steps that the camera left to the converter, above all a phone's lens shading (DNG 1.7)."""

import struct
from collections.abc import Callable, Iterator

import numpy as np

from uncast.core.bands import for_bands
from uncast.errors import UncastError

FULL = 65535
_MOST_OPCODES = 256
_AREA = struct.Struct(">8I")
_GRID = struct.Struct(">2I4dI")

type Change = Callable[[np.ndarray, slice], np.ndarray]
"""New values for a band of an area's rows, from the old ones."""


def parse(block: bytes) -> Iterator[tuple[int, bytes]]:
    """Each opcode's number and parameters. A list is big-endian in any file."""
    at = 4
    for index in range(int.from_bytes(block[:4])):
        number, size = int.from_bytes(block[at : at + 4]), int.from_bytes(block[at + 12 : at + 16])
        at += 16 + size
        if at > len(block) or index >= _MOST_OPCODES:
            raise UncastError("the DNG's list of opcodes is damaged")
        yield number, block[at - size : at]


def changes_values(block: bytes) -> bool:
    return any(number in _APPLIED for number, _ in parse(block))


def skipped(block: bytes) -> list[str]:
    """The names of the opcodes that `apply` passes over."""
    numbers = [number for number, _ in parse(block) if number not in _APPLIED]
    return [_SKIPPED.get(number, f"DNG opcode {number}") for number in numbers]


def apply(block: bytes, samples: np.ndarray) -> None:
    """Change (height, width, planes) uint16 samples in place."""
    for number, parameters in parse(block):
        if number in _APPLIED:
            _APPLIED[number](parameters, samples)


def _change(area: np.ndarray, change: Change) -> None:
    def work(rows: slice) -> None:
        area[rows] = np.rint(change(area[rows], rows)).clip(0, FULL)

    if area.size:
        for_bands(work, *area.shape[:2])


def _area(parameters: bytes) -> tuple[slice, slice, slice]:
    top, left, bottom, right, plane, planes, row_pitch, column_pitch = _AREA.unpack_from(parameters)
    if bottom <= top or right <= left:  # An empty rectangle stands for the whole image.
        return slice(None), slice(None), slice(plane, plane + planes)
    return slice(top, bottom, row_pitch), slice(left, right, column_pitch), slice(plane, plane + planes)


def _centres(length: int) -> np.ndarray:
    """Of the pixels along a side, from 0 to 1."""
    return (np.arange(length) + 0.5) / length


def _interpolated(grid: np.ndarray, places: np.ndarray, axis: int) -> np.ndarray:
    """`grid` at fractional indices along one of its first two axes."""
    places = places.clip(0, grid.shape[axis] - 1)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    share = (places - below).astype(np.float32).reshape(-1, *[1] * (2 - axis))
    return grid.take(below, axis) * (1 - share) + grid.take(above, axis) * share


def _gain_map(parameters: bytes, samples: np.ndarray) -> None:
    rows, columns, planes = _area(parameters)
    height, width, row_step, column_step, top, left, depth = _GRID.unpack_from(parameters, _AREA.size)
    grid = np.frombuffer(parameters, ">f4", height * width * depth, _AREA.size + _GRID.size)
    if not (grid.size and np.isfinite([grid.sum(), row_step, column_step, top, left]).all()):
        raise UncastError("the DNG's lens-shading map is damaged")
    area = samples[rows, columns, planes]
    grid = grid.reshape(height, width, depth).take(range(area.shape[2]), axis=2, mode="clip")
    down = (_centres(samples.shape[0])[rows] - top) / (row_step or 1)
    across = (_centres(samples.shape[1])[columns] - left) / (column_step or 1)
    wide = _interpolated(grid, across, 1)
    _change(area, lambda values, band: values * _interpolated(wide, down[band], 0))


def _vignette(parameters: bytes, samples: np.ndarray) -> None:
    *terms, centre_x, centre_y = struct.unpack_from(">7d", parameters)
    height, width = samples.shape[:2]
    farthest = np.hypot(max(centre_y, 1 - centre_y) * height, max(centre_x, 1 - centre_x) * width)
    down = ((_centres(height) - centre_y) * height / farthest).astype(np.float32)
    across = ((_centres(width) - centre_x) * width / farthest).astype(np.float32)

    def brightened(values: np.ndarray, band: slice) -> np.ndarray:
        squared_radius = down[band, None] ** 2 + across**2
        return values * np.polyval(np.array([*reversed(terms), 1], np.float32), squared_radius)[..., None]

    _change(samples, brightened)


def _polynomial(parameters: bytes, samples: np.ndarray) -> None:
    terms = np.frombuffer(parameters, ">f8", offset=_AREA.size + 4)[:9]
    table = np.polyval(terms[::-1], np.linspace(0, 1, FULL + 1)).astype(np.float32) * FULL
    _change(samples[_area(parameters)], lambda values, _: table[values])


def _table(parameters: bytes, samples: np.ndarray) -> None:
    table = np.frombuffer(parameters, ">u2", offset=_AREA.size + 4).astype(np.float32)
    _change(samples[_area(parameters)], lambda values, _: table.take(values, mode="clip"))


_APPLIED = {3: _vignette, 7: _table, 8: _polynomial, 9: _gain_map}
_SKIPPED = {
    **dict.fromkeys((1, 2, 14), "the lens distortion correction"),
    **dict.fromkeys((4, 5), "the repair of bad pixels"),
    6: "the trimming of the edges",
    **dict.fromkeys((10, 11, 12, 13), "the row and column corrections"),
}

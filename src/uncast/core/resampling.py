"""Resize and blur (H, W) or (H, W, C) arrays of any real dtype. All but `nearest` give float32.

Each is one matrix product for each axis. Pixel centres lie at halves, and borders are mirrored or repeated. An array
whose channels lie apart in memory is the quickest, and gives another like it.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

type Taps = tuple[np.ndarray, np.ndarray]
"""For each output place along an axis, the (places, taps) input places that it reads, and their weights."""
type Blocks = list[tuple[slice, slice, np.ndarray]]
"""The parts of a banded matrix that are not zero: output places, input places and (outputs, inputs) weights."""

BLOCK = 32
MOST_PRODUCTS = 1 << 18
"""In one call to BLAS. For more, OpenBLAS wakes its own threads, which then spin for 0.1 s beside ours."""


def nearest(array: np.ndarray, height: int, width: int) -> np.ndarray:
    """The pixel under each new centre, in the array's own dtype."""
    return array[_under_centres(array.shape[0], height)].take(_under_centres(array.shape[1], width), axis=1)


def bilinear(array: np.ndarray, height: int, width: int) -> np.ndarray:
    return _separable(array, _blocks(bilinear_taps, len(array), height), _blocks(bilinear_taps, array.shape[1], width))


def resize(array: np.ndarray, height: int, width: int) -> np.ndarray:
    """The mean over each new pixel's area along an axis that shrinks, and bilinear along one that grows."""
    return _separable(array, _blocks(_area_taps, len(array), height), _blocks(_area_taps, array.shape[1], width))


def widened(array: np.ndarray, width: int) -> np.ndarray:
    """(H, C, width): an (H, W, C) array interpolated along its rows, with each row's channels apart."""
    out = np.empty((len(array), array.shape[2], width), np.float32)
    planes = np.ascontiguousarray(array.transpose(2, 0, 1))
    _filter(planes.mT, _blocks(bilinear_taps, array.shape[1], width), out.transpose(1, 2, 0))
    return out


def gaussian(array: np.ndarray, sigma: float, radius: int | None = None) -> np.ndarray:
    """Blurred with a kernel that reaches `radius` pixels each way: by default, four sigmas."""
    radius = max(1, round(4 * sigma)) if radius is None else radius
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return convolve(array, tuple(weights / weights.sum()))


def box(array: np.ndarray, side: int, border: str = "reflect") -> np.ndarray:
    """The mean over a square with an odd side."""
    return convolve(array, (1 / side,) * side, border)


def convolve(array: np.ndarray, kernel: tuple[float, ...], border: str = "reflect") -> np.ndarray:
    """Filtered along both axes with a kernel of odd length. `border` is a mode of `np.pad`, such as "edge"."""
    down, across = (_blocks(_kernel_taps, length, kernel, border) for length in array.shape[:2])
    return _separable(array, down, across)


def bilinear_taps(length: int, count: int) -> Taps:
    places = ((np.arange(count) + 0.5) * length / count - 0.5).clip(0, length - 1)
    before = places.astype(np.intp)
    share = places - before
    return np.column_stack([before, np.minimum(before + 1, length - 1)]), np.column_stack([1 - share, share])


def _under_centres(length: int, count: int) -> np.ndarray:
    return (2 * np.arange(count) + 1) * length // (2 * count)


def _area_taps(length: int, count: int) -> Taps:
    if count > length:
        return bilinear_taps(length, count)
    edges = np.arange(count + 1)[:, None] * length / count
    starts, ends = edges[:-1], edges[1:]
    places = starts.astype(np.intp) + np.arange(length // count + 2)
    overlap = (np.minimum(places + 1, ends) - np.maximum(places, starts)).clip(0)
    return places.clip(0, length - 1), overlap * count / length


def _kernel_taps(length: int, kernel: tuple[float, ...], border: str) -> Taps:
    padded = np.pad(np.arange(length), len(kernel) // 2, border)  # type: ignore[call-overload]
    places = np.lib.stride_tricks.sliding_window_view(padded, len(kernel))
    return places, np.broadcast_to(kernel, places.shape)


@lru_cache(64)
def _blocks(taps: Callable[..., Taps], *arguments: object) -> Blocks:
    all_places, all_weights = taps(*arguments)
    blocks = []
    outputs_per_input = len(all_places) / (all_places.max() + 1)
    step = round(BLOCK * min(max(outputs_per_input**0.5, 1 / 8), 4))
    for start in range(0, len(all_places), step):
        places, weights = all_places[start : start + step], all_weights[start : start + step]
        first, end = places.min(), places.max() + 1
        matrix = np.zeros((len(places), end - first), np.float32)
        np.add.at(matrix, (np.arange(len(places))[:, None], places - first), weights)
        blocks.append((slice(start, start + len(places)), slice(first, end), matrix))
    return blocks


def _separable(array: np.ndarray, down: Blocks, across: Blocks) -> np.ndarray:
    planes = np.atleast_3d(array).transpose(2, 0, 1)
    halfway = np.empty((len(planes), down[-1][0].stop, planes.shape[2]), np.float32)
    out = np.empty((*halfway.shape[:2], across[-1][0].stop), np.float32)
    _filter(planes, down, halfway)
    _filter(halfway.mT, across, out.mT)
    if array.ndim == 2:
        return out[0]
    is_planar = array.strides[2] > max(map(abs, array.strides[:2]))
    return out.transpose(1, 2, 0) if is_planar else np.stack(list(out), axis=-1)


def _filter(planes: np.ndarray, blocks: Blocks, out: np.ndarray) -> None:
    """Down the columns of (C, H, W) planes."""
    suits_blas = planes.dtype == np.float32 and planes.itemsize in planes.strides[1:]
    for outputs, inputs, matrix in blocks:
        rows = planes[:, inputs] if suits_blas else planes[:, inputs].astype(np.float32, order="C")
        step = max(1, MOST_PRODUCTS // matrix.size)
        for left in range(0, rows.shape[2], step):
            np.matmul(matrix, rows[..., left : left + step], out=out[:, outputs, left : left + step])

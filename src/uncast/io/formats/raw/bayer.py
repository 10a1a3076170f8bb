"""Fill in a Bayer mosaic by interpolating colour differences along edges.

Green minus the other colour is estimated across and down (Hamilton and Adams 1997), and each direction counts by how
steady its differences are (after Pekkucuksen and Altunbasak 2010). The work is done on *cells*: a dictionary from each
place in the 2x2 pattern to a plane with one value for each repeat of the pattern. Each step loses one cell of margin.
"""

import itertools

import numpy as np

from uncast.core.bands import for_bands
from uncast.io.formats.raw.opcodes import FULL

type Place = tuple[int, int]
type Cells = dict[Place, np.ndarray]

_PLACES: tuple[Place, ...] = ((0, 0), (0, 1), (1, 0), (1, 1))
_ACROSS, _DOWN = (0, 1), (1, 0)
_RED, _GREEN, _BLUE = range(3)
_MARGIN = 4
_BAND = 64
"""Rows of cells at a time. With fewer, threads wait for the GIL. With more, the planes leave the cache."""


def is_bayer(colours: np.ndarray) -> bool:
    """Whether a pattern of 0, 1 and 2 for red, green and blue is 2x2 with the greens on a diagonal."""
    if sorted(colours.flat) != [_RED, _GREEN, _GREEN, _BLUE]:
        return False
    return bool(colours[0, 0] == colours[1, 1] or colours[0, 1] == colours[1, 0])


def interpolate(
    mosaic: np.ndarray, colours: np.ndarray, blacks: np.ndarray, white: float, light: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out`, (H, W, 3) uint16, from black at 0 to `white` at 65535. `colours` and `blacks` are 2x2.

    Differences between colours are smooth only in a balanced picture, so `light` is divided out meanwhile.
    """
    height, width = mosaic.shape
    padded = np.pad(mosaic, [(2 * _MARGIN, 2 * _MARGIN + side % 2) for side in (height, width)], "reflect")
    if blacks.min() > 0:
        _mend_dead_pixels(padded)
    scales = (light * FULL).astype(np.float32)
    gains = (1 / (white - blacks) / light[colours]).astype(np.float32)

    def balanced(band: np.ndarray, place: Place) -> np.ndarray:
        plane = band[place[0] :: 2, place[1] :: 2].astype(np.float32)
        np.minimum(plane, np.float32(white), out=plane)
        plane -= np.float32(blacks[place])
        plane *= gains[place]
        return plane

    def work(rows: slice) -> None:
        band = padded[2 * rows.start : 2 * rows.stop + 4 * _MARGIN]
        channels = _filled({place: balanced(band, place) for place in _PLACES}, colours)
        target = out[2 * rows.start : 2 * rows.stop]
        for (channel, cells), (y, x) in itertools.product(enumerate(channels), _PLACES):
            plane, part = cells[y, x] * scales[channel], target[y::2, x::2, channel]
            plane += np.float32(0.5)
            part[...] = plane.clip(0, FULL, out=plane)[: part.shape[0], : part.shape[1]]

    for_bands(work, (height + 1) // 2, 2 * width, _BAND * 2 * width)


def _mend_dead_pixels(padded: np.ndarray) -> None:
    """Some cameras mark them with 0, far below black. Many zeros are something else, such as noise."""
    if padded.min() == 0 and padded.size - np.count_nonzero(padded) < padded.size / 1000:
        rows, columns = (indices + 2 for indices in np.nonzero(padded[2:-2, 2:-2] == 0))
        around = [padded[rows + y, columns + x] for y, x in ((-2, 0), (2, 0), (0, -2), (0, 2))]
        padded[rows, columns] = np.median(around, axis=0)


def _near(cells: Cells, place: Place, step: Place = (0, 0), count: int = 0) -> np.ndarray:
    """The values `count` steps away from a place in each cell."""
    (down, y), (across, x) = (divmod(start + count * each, 2) for start, each in zip(place, step, strict=True))
    height, width = cells[y, x].shape
    return cells[y, x][1 + down : height - 1 + down, 1 + across : width - 1 + across]


def _either_side(cells: Cells, place: Place, step: Place, count: int = 1) -> np.ndarray:
    return _near(cells, place, step, -count) + _near(cells, place, step, count)


def _inner(plane: np.ndarray, margin: int) -> np.ndarray:
    return plane[margin:-margin, margin:-margin]


def _filled(mosaic: Cells, colours: np.ndarray) -> list[Cells]:
    """Red, green and blue at every place."""
    across, down = (_differences(mosaic, step) for step in (_ACROSS, _DOWN))
    unsteady_across, unsteady_down = _unsteadiness(across, _ACROSS), _unsteadiness(down, _DOWN)
    share_down = unsteady_across / (unsteady_across + unsteady_down)
    green = {place: _inner(plane, _MARGIN) for place, plane in mosaic.items()}
    excesses = {}
    for place in _PLACES:
        if colours[place] != _GREEN:
            along_row, along_column = _smoothed(across, place, _ACROSS), _smoothed(down, place, _DOWN)
            excess = along_row + share_down * (along_column - along_row)
            green[place] = green[place] + _inner(excess, 1)
            excesses[colours[place]] = _spread(excess, place)
    red, blue = ({place: green[place] - excesses[colour][place] for place in _PLACES} for colour in (_RED, _BLUE))
    return [red, green, blue]


def _differences(mosaic: Cells, step: Place) -> Cells:
    """Four times the colour that each pixel lacks along a direction, less the one that it has."""
    differences = {}
    for place in _PLACES:
        plane = _either_side(mosaic, place, step)
        plane -= _near(mosaic, place)
        plane += plane
        plane -= _either_side(mosaic, place, step, 2)
        differences[place] = plane
    return differences


def _unsteadiness(differences: Cells, step: Place) -> np.ndarray:
    """For each cell, from how much the differences change along a direction in it and the cells around it."""
    total = np.array(1e-5, np.float32)
    for place in _PLACES:
        change = _near(differences, place, step, 1) - _near(differences, place, step, -1)
        total = np.add(np.abs(change, out=change), total, out=change)
    rows = total[:-2] + total[1:-1] + total[2:]
    window = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
    return np.square(np.square(window, out=window), out=window)


def _smoothed(differences: Cells, place: Place, step: Place) -> np.ndarray:
    """Green less the place's own colour, weighed 1, 2, 1 along a direction. At green pixels the sign is opposite."""
    own = _near(differences, place)
    plane = own - _either_side(differences, place, step)
    plane += own
    plane *= np.float32(1 / 16)
    return _inner(plane, 1)


def _spread(plane: np.ndarray, known: Place) -> Cells:
    """A value known at one place of each cell, interpolated to all four."""
    y, x = known
    half = np.float32(0.5)
    beside = (plane[:, 1 - x : -1 - x] + plane[:, 2 - x : -x or None]) * half
    spread = {}
    for column, values in ((x, plane[:, 1:-1]), (1 - x, beside)):
        spread[y, column] = values[1:-1]
        spread[1 - y, column] = (values[1 - y : -1 - y] + values[2 - y : -y or None]) * half
    return spread

"""Tell the chart from tiles, keys and windows by its colours, which any light and camera change in a simple way."""

import itertools
from collections.abc import Iterator

import numpy as np

from uncast.estimators.chart.grids import FEWEST_SQUARES, Grid, grids, projected
from uncast.estimators.chart.squares import roughness, squares

GREYS = slice(18, 24)
"""The patches from white to black."""
_ROWS = (
    "735244 c29682 627a9d 576c43 8580b1 67bdaa",
    "d67e2c 505ba6 c15a63 5e3c6c 9dbc40 e0a32e",
    "383d96 469449 af363c e7c71f bb5695 0885a1",
    "f3f3f2 c8c8c8 a0a0a0 7a7a79 555555 343434",
)
COLOURS = np.frombuffer(bytes.fromhex(" ".join(_ROWS)), np.uint8).reshape(24, 3) / 255
"""The ColorChecker's patches (McCamy, Marcus and Davidson 1976) in stored sRGB."""
_PATCHES = np.array(list(itertools.product(range(4), range(6))))
_AS_CHART = np.column_stack([COLOURS, np.ones(24), COLOURS.mean(axis=1, keepdims=True) * _PATCHES])
"""A photo's patches are near to a sum of these: the chart's colours, flare, and light that falls off across it."""
_AS_WALL = np.column_stack([np.ones(24), _PATCHES])
"""The same for one colour under such a light."""
_WINDOWS = np.array(
    [
        ((_PATCHES - origin) * signs)[:, axes]
        for origin in _PATCHES
        for signs in itertools.product((1, -1), repeat=2)
        for axes in ([0, 1], [1, 0])
    ]
)
"""(192, 24, 2): the nodes of the patches, for every way in which a chart can cover a grid's origin."""
_SPOTS = np.stack(np.meshgrid(*[np.linspace(-0.2, 0.2, 7)] * 2), axis=-1).reshape(-1, 2)
"""Where a patch is sampled, around its node."""
_GAMMA = 2.2
_EVENNESS = (0.05, 0.025, 0.1)
"""Limits on roughness to try: for ordinary pictures, faint ones and noisy ones."""
_SMALLEST_SIDE = 128
_MOST_UNEXPLAINED, _MOST_UNEXPLAINED_AT_FIRST = 0.12, 0.3
_MOST_UNEVEN = 0.45
_MOST_TINT = 0.3
_FEWEST_KNOWN, _MOST_COVERED = 20, 2
_MISFIT_OF_COVERED = 0.02
"""The least that a covered patch adds. A tone curve alone can make white the worst of a good fit."""


def patch_colours(pixels: np.ndarray) -> np.ndarray | None:
    """(24, 3): the linear colours of the chart in a preview, or None. A patch that is hidden or blown is 0."""
    levels = [pixels]
    while max(levels[-1].shape[:2]) >= 2 * _SMALLEST_SIDE and min(levels[-1].shape[:2]) >= 32:
        levels.append(_halved(levels[-1]))
    white = max(float(np.quantile(levels[-1].max(axis=2), 0.95)), 1e-6)
    for halvings, level in reversed(list(enumerate(levels))):
        charts = [chart for grid in _grids_in(level / white, 2**halvings) if (chart := _chart_on(grid, pixels))]
        if charts:
            return min(charts, key=lambda chart: chart[0])[1]
    return None


def _halved(pixels: np.ndarray) -> np.ndarray:
    rows = pixels[:-1:2] + pixels[1::2]
    return (rows[:, :-1:2] + rows[:, 1::2]) / 4


def _grids_in(level: np.ndarray, scale: int) -> Iterator[Grid]:
    """With their points in the full-size picture."""
    rough = roughness(level ** (1 / _GAMMA))
    for limit in _EVENNESS:
        for grid in grids(squares(rough < limit)):
            yield Grid(grid.nodes, (grid.points + 0.5) * scale - 0.5)


def _chart_on(grid: Grid, pixels: np.ndarray) -> tuple[float, np.ndarray] | None:
    """The misfit and the colours of the chart that this grid is part of, if it is one."""
    centres = _sampled(pixels, projected(grid.homography(), _WINDOWS))
    misfits = _unexplained(centres ** (1 / _GAMMA))
    window = _WINDOWS[misfits.argmin()]
    inside = (grid.nodes[:, None] == window).all(axis=2).any(axis=1)
    if misfits.min() > _MOST_UNEXPLAINED_AT_FIRST or inside.sum() < FEWEST_SQUARES:
        return None
    homography = Grid(grid.nodes[inside], grid.points[inside]).homography()
    spots = _sampled(pixels, projected(homography, window[:, None] + _SPOTS))
    colours = _middle_mean(spots)
    shown = _uncovered(colours ** (1 / _GAMMA))
    misfit, contrast = float(_unexplained(shown)), shown[shown.any(axis=1)].std(axis=0).mean()
    unevenness = np.quantile((spots ** (1 / _GAMMA)).std(axis=1).mean(axis=1), 0.75)
    if max(misfit, float(_unexplained(_hues(shown)))) > _MOST_UNEXPLAINED or unevenness > _MOST_UNEVEN * contrast:
        return None
    is_tinted = _residuals(shown, _AS_CHART)[GREYS].std(axis=1) > _MOST_TINT * contrast
    shown[GREYS][is_tinted] = 0  # A reflection on a grey must not be made neutral.
    return misfit, shown**_GAMMA


def _uncovered(shown: np.ndarray) -> np.ndarray:
    """With 0 for the patches that something covers: those whose absence makes the rest fit far better."""
    for _ in range(_MOST_COVERED):
        without_each = shown * (1 - np.eye(24))[..., None]
        misfits = _unexplained(without_each)
        if _unexplained(shown) - misfits.min() < _MISFIT_OF_COVERED:
            break
        shown = without_each[misfits.argmin()]
    return shown


def _hues(shown: np.ndarray) -> np.ndarray:
    """At one brightness. Light and shade alone can chance to resemble a chart."""
    return (shown - shown.mean(axis=1, keepdims=True) + 1) * shown.any(axis=1, keepdims=True)


def _sampled(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """0 outside the picture, as where it is masked."""
    is_inside = ((points > -0.5) & (points < np.array(pixels.shape[:2]) - 0.5)).all(axis=-1, keepdims=True)
    places = np.rint(points * is_inside).astype(int)
    return pixels[places[..., 0], places[..., 1]] * is_inside


def _middle_mean(spots: np.ndarray) -> np.ndarray:
    """Of each patch's spots, without the darkest and brightest quarters, which may be dirt or a glint."""
    quarter = spots.shape[1] // 4
    middle = spots.sum(axis=2).argsort(axis=1)[:, quarter:-quarter]
    kept = np.take_along_axis(spots, middle[..., None], axis=1)
    return kept.mean(axis=1, dtype=float) * kept.any(axis=2).all(axis=1)[:, None]


def _residuals(shown: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """What no sum of the (24, n) terms accounts for in (..., 24, 3) colours. 0 for unknown patches."""
    known = terms * shown.any(axis=-1, keepdims=True)
    transposed = known.swapaxes(-1, -2)
    return shown - known @ np.linalg.solve(transposed @ known + 1e-9 * np.eye(terms.shape[1]), transposed @ shown)


def _unexplained(shown: np.ndarray) -> np.ndarray:
    """The squared error of taking these colours for a chart, over that of taking them for a wall."""
    chart, wall = ((_residuals(shown, terms) ** 2).sum(axis=(-1, -2)) + 1e-6 for terms in (_AS_CHART, _AS_WALL))
    return np.where(shown.any(axis=-1).sum(axis=-1) >= _FEWEST_KNOWN, chart / wall, 1)

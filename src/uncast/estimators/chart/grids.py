"""Regular grids among squares, seen in perspective."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from uncast.estimators.chart.squares import Squares

FEWEST_SQUARES = 8
_MOST_SEEDS = 400
_SLACK = 0.2
"""How far a square may lie from its node, as a share of the step between nodes."""


@dataclass(frozen=True, eq=False)
class Grid:
    nodes: np.ndarray
    """(n, 2): whole-number places on the grid at which a square was seen."""
    points: np.ndarray
    """(n, 2): where those are in the picture."""

    def homography(self) -> np.ndarray:
        """From the grid to the picture, by least squares. With few nodes it stays close to an affine map."""
        centre, scale = self.points.mean(axis=0), self.points.std(axis=0).max()
        points, nodes = (self.points - centre) / scale, np.column_stack([self.nodes, np.ones(len(self.nodes))])
        zeros = np.zeros_like(nodes)
        equations = [
            np.hstack([nodes, zeros, -self.nodes * points[:, :1]]),
            np.hstack([zeros, nodes, -self.nodes * points[:, 1:]]),
            0.1 * np.eye(8)[6:],
        ]
        terms = np.linalg.lstsq(np.vstack(equations), np.concatenate([*points.T, [0, 0]]))[0]
        to_pixels = np.array([[scale, 0, centre[0]], [0, scale, centre[1]], [0, 0, 1]])
        return to_pixels @ np.append(terms, 1).reshape(3, 3)


def projected(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(..., 2). Points beyond the horizon land far outside the picture."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / mapped[..., 2:].clip(1e-6)


def grids(squares: Squares) -> Iterator[Grid]:
    """Each grid has its origin on one of the squares, and reaches as far as a chart through that square could."""
    tries = np.zeros(len(squares.areas), int)
    for seed in np.argsort(-squares.areas)[:_MOST_SEEDS]:
        if tries[seed] < 3 and (grown := _grown(squares, seed)):
            grid, members = grown
            tries[members] += 1
            yield grid


def _grown(squares: Squares, seed: int) -> tuple[Grid, np.ndarray] | None:
    """The grid through a square and two of its neighbours, and the indices of the squares on it."""
    ratios = squares.areas / squares.areas[seed]
    alike = np.flatnonzero((ratios > 1 / 3) & (ratios < 3))
    points = squares.centres[alike]
    if len(alike) < FEWEST_SQUARES or (steps := _steps(points - squares.centres[seed], squares.spreads[seed])) is None:
        return None
    homography = np.vstack([np.column_stack([*steps, squares.centres[seed]]), [0, 0, 1]])
    for reach, fewest in ((1, 4), (2, 5), (3, 6), (5, FEWEST_SQUARES)):
        places = projected(np.linalg.pinv(homography), points)
        nodes = np.rint(places)
        fits = (abs(places - nodes).max(axis=1) < _SLACK) & (abs(nodes).max(axis=1) <= reach)
        if fits.sum() < fewest:
            return None
        grid = Grid(nodes[fits], points[fits])
        homography = grid.homography()
    return grid, alike[fits]


def _steps(offsets: np.ndarray, spread: np.ndarray) -> np.ndarray | None:
    """(2, 2): the offsets to the nearest neighbour, and to the nearest one across from that."""
    # Measured in the square's own sides, its neighbours are as near and as square-on as on the flat chart.
    flat = offsets @ np.linalg.cholesky(np.linalg.inv(12 * spread))
    distances = np.hypot(*flat.T)
    near = [index for index in distances.argsort()[:9] if 0.9 < distances[index] < 3.5]
    for other in near[1:]:
        first = near[0]
        cosine = flat[first] @ flat[other] / (distances[first] * distances[other])
        if abs(cosine) < 0.5 and distances[other] < 1.6 * distances[first]:
            return offsets[[first, other]]
    return None

"""A change of colours, as steps that the kernel can run. Calling one is the definition that the kernel is held to."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uncast.core import resampling
from uncast.correction import arithmetic, nodes
from uncast.correction.arithmetic import NEIGHBOURS
from uncast.correction.nodes import ColourFunction


@dataclass(frozen=True, eq=False)
class Transform:
    """Each step is optional. They run in the order of the fields, on fractions of full scale."""

    gains: np.ndarray | None = None
    """(h, w, 3) float32, interpolated over the frame."""
    is_eased: bool = False
    """Whether the gains fade towards white, which suits values with a curve. If not, they are exact."""
    keeps_highlights: bool = False
    """Whether exact gains take values near 1 to be clipped, and keep them from being tinted."""
    ceiling: float = 1.0
    """Where exact gains are clipped. It is above 1 only if they are the only step."""
    matrix: np.ndarray | None = None
    curves: ColourFunction | None = None
    """A function in which each channel depends on itself alone. It may have kinks, and is clipped to 0 and 1."""
    function: ColourFunction | None = None
    """Any smooth function. It is sampled into a lattice."""
    cells: int | None = None
    """For a `function` with creases: it is read only at the nodes of a lattice of so many cells, which smooths them."""
    at_nodes: Callable[[int], np.ndarray] | None = None
    """A quicker way to `function(nodes.colours(cells))`, given `cells`, where there is one."""

    @property
    def is_identity(self) -> bool:
        return all(step is None for step in (self.gains, self.matrix, self.curves, self.function))

    def __call__(self, colours: np.ndarray) -> np.ndarray:
        """(..., 3) colours, or a whole frame for a map. The result of `function` is not clipped."""
        if self.gains is not None:
            is_map = self.gains.size > 3
            gains = resampling.bilinear(self.gains, *colours.shape[:2]) if is_map else self.gains[0, 0]
            colours = self._scaled(colours, gains)
        if self.matrix is not None:
            colours = arithmetic.clamped(colours @ self.matrix.T, 1)
        if self.curves is not None:
            colours = self.curves(colours.reshape(-1, 3)).reshape(colours.shape).clip(0, 1)
        if self.function is not None:
            function = nodes.interpolated(self.function, self.cells) if self.cells else self.function
            colours = function(colours.reshape(-1, 3)).reshape(colours.shape)
        return colours

    def sampled(self, cells: int) -> np.ndarray:
        """(3, nodes): what `function` adds to the colours at a lattice's nodes."""
        assert self.function is not None
        colours = nodes.colours(cells)
        results = self.at_nodes(cells) if self.at_nodes else self.function(colours)
        return np.ascontiguousarray(nodes.added(results, colours).T, np.float32)

    def _scaled(self, colours: np.ndarray, gains: np.ndarray) -> np.ndarray:
        if self.is_eased:
            return arithmetic.eased(colours, gains)
        scaled = colours * gains
        if self.keeps_highlights:
            scaled = arithmetic.highlight_kept(colours, scaled, colours[..., NEIGHBOURS], scaled[..., NEIGHBOURS])
        return np.minimum(scaled, np.float32(self.ceiling))


def simplest(gains: np.ndarray) -> np.ndarray | None:
    """A map of gains as one cell if it is the same everywhere, and None if it does nothing."""
    gains = gains.astype(np.float32, copy=False)
    if not np.allclose(gains[::8, ::8], gains[0, 0], 0, 2e-6) or not np.allclose(gains, gains[0, 0], 0, 2e-6):
        return gains
    return gains[:1, :1] if abs(gains[0, 0] - 1).max() > 2e-6 else None

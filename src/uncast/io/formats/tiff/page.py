"""What reading a TIFF page leaves for writing it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from uncast.core.bands import for_bands
from uncast.core.image import Metadata
from uncast.io.containers.directories import Directory
from uncast.io.metadata.outgoing import NOTHING

DATA, PREMULTIPLIED, ALPHA = 0, 1, 2
"""The kinds of sample beyond the colour."""


@dataclass(frozen=True)
class Native:
    stored: Metadata = NOTHING
    directory: Directory = field(default_factory=lambda: Directory("<"))
    options: dict[str, Any] = field(default_factory=dict)
    """Arguments for tifffile that store the page as it was stored."""
    bits: int = 0
    is_premultiplied: bool = False
    data: np.ndarray | None = None
    """Extra samples that are not the alpha."""
    palette: tuple[np.ndarray, np.ndarray] | None = None
    """The indices and their colours."""
    is_big: bool = False
    """Whether its file is a BigTIFF."""


def times_alpha(colour: np.ndarray, alpha: np.ndarray, white: float, power: int) -> np.ndarray:
    """Multiplied by alpha or, with a `power` of -1, divided by it."""
    out = np.empty(colour.shape, colour.dtype)

    def scale(rows: slice) -> None:
        share = alpha[rows, :, None] / np.float32(1 if alpha.dtype.kind == "f" else white)
        values = colour[rows] * np.power(share, power, out=np.zeros_like(share), where=share > 0)
        out[rows] = values if colour.dtype.kind == "f" else np.rint(values).clip(0, white)

    for_bands(scale, *colour.shape[:2])
    return out

"""What reading a TIFF page leaves for writing it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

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

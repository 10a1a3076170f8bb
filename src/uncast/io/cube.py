"""A correction as a 3D LUT in the .cube format (Adobe Cube LUT Specification 1.0), for video and photo editors."""

import io
import os
from pathlib import Path

import numpy as np

from uncast.correction import nodes
from uncast.correction.correction import Correction
from uncast.errors import UncastError, naming
from uncast.io.atomic import write_bytes

MARK = b"# Made by uncast."
USUAL_SIZE, FINE_SIZE = 33, 65
"""The two sizes that every editor takes. Curves with a toe or a kink, as for HDR, get the finer."""


def write_cube(correction: Correction, path: str | os.PathLike[str]) -> None:
    """The LUT takes and gives stored values, with the curve and primaries of the correction's own space."""
    if not correction.is_global:
        raise UncastError("a map of the light varies over the frame, so it cannot be a .cube; leave out local")
    if correction.space.camera is not None:
        raise UncastError("an editor applies a .cube after it has developed a RAW file, so use a sidecar instead")
    if correction.space.is_hdr and correction.space.encoding == "linear":
        raise UncastError("a .cube runs from 0 to 1, and would clip this picture's highlights")
    is_smooth = correction.transform.curves is None and correction.space.encoding == "srgb"
    size = USUAL_SIZE if is_smooth else FINE_SIZE
    colours = nodes.grid(np.linspace(0, 1, size))[:, ::-1]  # In a cube, red changes fastest.
    text = io.BytesIO()
    text.write(MARK + f'\nTITLE "White balance"\nLUT_3D_SIZE {size}\n'.encode())
    np.savetxt(text, correction(colours).clip(0, 1), "%.6f")
    with naming(path):
        write_bytes(Path(path), text.getvalue())


def is_ours(path: str | os.PathLike[str]) -> bool:
    """Whether uncast wrote a file, which may then be replaced."""
    with naming(path), Path(path).open("rb") as file:
        return file.read(len(MARK)) == MARK

"""One way in for every editor."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from uncast.colour.spaces import LUMINANCE
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.core.spec import unknown
from uncast.correction.correction import Correction
from uncast.errors import UncastError, naming
from uncast.io.atomic import write_bytes
from uncast.io.metadata.sidecar import darktable, lightroom, rawtherapee
from uncast.io.reading import read

EDITORS = {"lightroom": lightroom, "darktable": darktable, "rawtherapee": rawtherapee}
"""Each module has `path_for(photo)`, `settings(grey, image)` and `updated(sidecar's bytes, settings)`."""
_MID_GREY = 0.18


def path_for(photo: Path, editor: str = "lightroom") -> Path:
    """Where the editor looks for the photo's sidecar."""
    if editor not in EDITORS:
        raise unknown("editor", editor, EDITORS)
    return EDITORS[editor].path_for(photo)


def save_sidecar(
    photo: str | os.PathLike[str],
    light: Illuminant,
    editor: str = "lightroom",
    *,
    strength: float = 1.0,
    warmth: float = 0.0,
    image: Image | None = None,
) -> Path:
    """Set the white balance in the photo's sidecar, and give its path. All else in an existing one is kept.

    The editor then shows as neutral the mid grey that `uncast.correct` would, with the same light and controls.
    `image` saves reading the photo again.
    """
    photo = Path(photo)
    path, edit = path_for(photo, editor), Edit(strength=strength, warmth=warmth)
    with naming(photo):
        if not light.is_global:
            raise UncastError("a sidecar holds one white balance, not a map of mixed light")
        image = image or read(photo)
        if image.is_grey:
            raise UncastError("a black and white photo has no white balance")
        settings = EDITORS[editor].settings(_turning_neutral(image, light, edit), image)
    with naming(path, f"is not a sidecar that {editor} wrote, and was left as it is"):
        write_bytes(path, EDITORS[editor].updated(path.read_bytes() if path.exists() else b"", settings))
    return path


def _turning_neutral(image: Image, light: Illuminant, edit: Edit) -> np.ndarray:
    """The colour, in the image's linear RGB, that the correction turns into mid grey.

    Searching for it serves any formula and any controls. Each round tries a finer grid of red and blue gains.
    """
    correction, space = Correction.of(image.space, light, edit), image.space
    level = float(space.camera.tone.decode(np.array([0.46]))[0]) if space.camera else _MID_GREY
    steps = np.linspace(-1, 1, 17)
    offsets = np.stack(np.meshgrid(steps, [0.0], steps), axis=-1).reshape(-1, 3)
    best = np.ones(3)
    for reach in 3 * 0.3 ** np.arange(8):
        trials = best * np.exp(offsets * reach)
        trials *= level / (trials @ LUMINANCE)[:, None]
        stored = space.curve.encode(trials.clip(0, 1)).astype(np.float32)[None]
        swatches = replace(image, pixels=stored, black=0, white=1, alpha=None, frames=())
        shown = correction.apply(swatches).pixels[0].astype(float)
        tints = np.ptp(shown, axis=1) / shown.max(axis=1).clip(1e-9)
        best = trials[np.where((trials.max(axis=1) < 0.9) & shown.any(axis=1), tints, np.inf).argmin()]
    return best

"""Apply an `Edit` to an image."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from uncast.api.finding import find_light
from uncast.core.bands import paged_in
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.correction.correction import Correction


def correct_image(image: Image, edit: Edit, light: Illuminant | None = None, blank: np.ndarray | None = None) -> Image:
    """A new image without its cast, from one that `opened` gave. A camera RAW comes out rendered, as 16-bit sRGB.

    `light` is the first picture's, if it has been found already. A file's further frames share it, except for pages
    that are pictures in their own right. `blank` is a contiguous array like the first picture's pixels, which the new
    ones may take.
    """
    with nullcontext(blank) if image.camera or blank is not None else paged_in(image.pixels) as blank:
        light = light or find_light(image, edit)
        correction = Correction.of(image.space, light, edit)
    first, frames = correction.apply(image, blank), []
    for frame in image.frames:
        if frame.metadata.is_separate:
            light = find_light(frame, edit)
        if frame.metadata.is_separate or frame.space != correction.space:
            correction = Correction.of(frame.space, light, edit)
        frames.append(correction.apply(frame))
    return replace(first, frames=tuple(frames))

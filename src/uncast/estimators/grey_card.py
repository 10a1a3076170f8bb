"""The light on something that is known to be grey."""

from dataclasses import dataclass, replace

from uncast.core.illuminant import Illuminant
from uncast.core.image import Image, upright
from uncast.core.preview import Preview
from uncast.correction import rendering
from uncast.errors import UncastError

Region = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the photo as it is shown."""


def cropped(image: Image, region: Region) -> Image:
    x, y, width, height = region
    pixels, alpha = (a if a is None else upright(a, image.metadata.orientation) for a in (image.pixels, image.alpha))
    assert pixels is not None
    if min(x, y, width - 1, height - 1) < 0 or x + width > pixels.shape[1] or y + height > len(pixels):
        raise UncastError(f"the region {x},{y},{width},{height} is not inside {pixels.shape[1]}x{len(pixels)} pixels")
    window = slice(y, y + height), slice(x, x + width)
    return replace(image, pixels=pixels[window], alpha=None if alpha is None else alpha[window])


@dataclass(frozen=True)
class GreyCard:
    """Takes the whole preview to be grey, and gives the light whose removal makes it so."""

    preview_size = 128

    def __call__(self, preview: Preview) -> Illuminant:
        if not preview.mask.any():
            raise UncastError("the grey region is all clipped, black or transparent; choose a darker or lighter one")
        mean = preview.pixels[preview.mask].mean(axis=0, dtype=float)
        if preview.encoding == "srgb":
            mean = rendering.light_from_working(rendering.through(rendering.SENSOR_LIKE, rendering.untone(mean)))
        return Illuminant(mean, confidence=1.0)

"""The light on something that is known to be grey."""

from dataclasses import dataclass, replace

from uncast.core.edit import Region as Region
from uncast.core.illuminant import Illuminant, mean
from uncast.core.image import Image, upright
from uncast.core.preview import Preview
from uncast.correction import rendering
from uncast.errors import UncastError


def light_of_regions(image: Image, regions: tuple[Region, ...], local: bool) -> Illuminant:
    lights = [GreyCard()(Preview.of(cropped(image, region), GreyCard.preview_size)) for region in regions]
    return replace(mean(lights), encoding=image.encoding, to_srgb=image.to_srgb)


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
        grey = preview.pixels[preview.mask].mean(axis=0, dtype=float)
        if preview.encoding == "srgb":
            grey = rendering.light_from_working(rendering.through(rendering.SENSOR_LIKE, rendering.untone(grey)))
        return Illuminant(grey, confidence=1.0)

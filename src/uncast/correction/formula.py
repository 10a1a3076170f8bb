"""To be removed once its callers use `Correction`."""

from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.correction.correction import Correction


def check_controls(strength: float, warmth: float) -> None:
    Edit(strength=strength, warmth=warmth)


def apply(image: Image, light: Illuminant, strength: float = 1.0, warmth: float = 0.0) -> Image:
    return Correction.of(image.space, light, Edit(strength=strength, warmth=warmth)).apply(image)

"""Pictures for the page, as JPEG."""

from dataclasses import replace
from io import BytesIO

from uncast import api, io
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image, Metadata, upright
from uncast.io import lights
from uncast.shoot import pictures

THUMBNAIL, TILE, SCREEN = 160, 640, 1920
SIDES = {"thumbnail": THUMBNAIL, "tile": TILE, "screen": SCREEN, "full": None}
"""The longer side of each size of picture."""
QUALITY = 90


def size_of(image: Image) -> tuple[int, int]:
    """The width and height as shown."""
    height, width = upright(image.pixels, image.metadata.orientation).shape[:2]
    return width, height


def reduced(image: Image, side: int) -> Image:
    """No longer than `side`, with its profile."""
    small = pictures.reduced(image, side)
    return replace(small, metadata=replace(small.metadata, icc=image.metadata.icc))


def before(image: Image) -> bytes:
    return _as_jpeg(pictures.as_taken(image))


def after(image: Image, edit: Edit, light: Illuminant) -> bytes:
    return _as_jpeg(api.correct_image(image, edit, light))


def light_map(image: Image, light: Illuminant) -> bytes:
    """The colour of the light over `image`."""
    shown = lights.picture(light, *image.pixels.shape[:2])
    return _as_jpeg(replace(shown, metadata=Metadata(orientation=image.metadata.orientation)))


def swatch(light: Illuminant) -> list[float] | None:
    """The light in linear sRGB, as bright as it can be shown. None for a sensor whose colours are unknown."""
    if light.to_srgb is None and light.encoding == "raw":
        return None
    rgb = light.pooled().in_space().rgb
    return (rgb / rgb.max()).round(4).tolist()


def _as_jpeg(image: Image) -> bytes:
    """Upright, with its profile and no other metadata. The writer tone-maps HDR."""
    pixels = upright(image.pixels, image.metadata.orientation)
    file = BytesIO()
    io.save(replace(image, pixels=pixels, alpha=None, metadata=Metadata(icc=image.metadata.icc)), file, "jpeg", QUALITY)
    return file.getvalue()

"""The light on things that are known to be grey."""

from dataclasses import dataclass, replace

import numpy as np

from uncast.colour.spaces import ColourSpace
from uncast.core.averaging import mean
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant, unit
from uncast.core.image import Image, as_stored, upright
from uncast.core.preview import Preview
from uncast.core.regions import Region
from uncast.correction.correction import Correction
from uncast.errors import UncastError
from uncast.estimators import spreading
from uncast.estimators.inversion import neutralising_lights, tints

REGION_SIZE, MAP_SIZE = 128, 256
REACH, FAR_REACH = 1.7, 3.0
"""A bright grey is paler than its light, but not without limit. One light leaves the rest to its `greys`."""
VISIBLE_TINT = 0.5 / 255
TONES = 16


@dataclass(frozen=True)
class GreyCard:
    """Takes the whole preview to be grey, and gives the light whose removal makes it so."""

    preview_size = REGION_SIZE

    def __call__(self, preview: Preview) -> Illuminant:
        return _light_on(_usable(preview), ColourSpace.of(preview.encoding, matrix=preview.to_srgb))


def light_of_regions(image: Image, regions: tuple[Region, ...], local: bool) -> Illuminant:
    """One light for grey regions or, if `local`, a map in which each has its own."""
    windows = [_window(image, region) for region in regions]
    patches = [_patch(image, window) for window in windows]
    if local and len(regions) > 1:
        return _map_through(image, windows, patches).measured_in(image.space)
    return mean([_light_on(patch, image.space) for patch in patches]).measured_in(image.space)


def _window(image: Image, region: Region) -> tuple[slice, slice]:
    """The region's rows and columns in the photo as it is shown."""
    x, y, width, height = region
    rows, columns = upright(image.pixels, image.metadata.orientation).shape[:2]
    if min(x, y) < 0 or min(width, height) < 1 or x + width > columns or y + height > rows:
        raise UncastError(f"the region {x},{y},{width},{height} is not inside {columns}x{rows} pixels")
    return slice(y, y + height), slice(x, x + width)


def _patch(image: Image, window: tuple[slice, slice]) -> np.ndarray:
    """(n, 3): a region's pixels in linear light."""
    orientation = image.metadata.orientation
    pixels = upright(image.pixels, orientation)[window]
    alpha = None if image.alpha is None else upright(image.alpha, orientation)[window]
    if not image.space.is_hdr:
        return _usable(Preview.of(replace(image, pixels=pixels, alpha=alpha), REGION_SIZE))
    scale = 2 * image.space.peak  # Within range, so that the preview neither tone-maps it nor takes it to be clipped.
    dimmed = Image(image.levels.decode(pixels) / np.float32(scale), "linear", alpha=alpha)
    return _usable(Preview.of(dimmed, REGION_SIZE)) * scale


def _usable(preview: Preview) -> np.ndarray:
    if not preview.mask.any():
        raise UncastError("the grey region is all clipped, black or transparent; choose a darker or lighter one")
    return preview.pixels[preview.mask].astype(float)


def _tones(patch: np.ndarray, space: ColourSpace) -> np.ndarray:
    """(TONES, 3): the mean stored values of equal shares of a patch, from its darkest pixels to its brightest.

    The photo formula is not linear, so making only the mean colour neutral would leave a shaded patch tinted.
    """
    stored = space.curve.encode(patch[np.argsort(patch.sum(axis=1))])
    return stored.repeat(TONES, axis=0).reshape(TONES, -1, 3).mean(axis=1).astype(np.float32)


def _is_linear_in_light(space: ColourSpace) -> bool:
    """Whether a grey's colour is its light's at any brightness. In a finished photo, a tone curve has come between."""
    return space.encoding != "srgb" or space.is_hdr


def _light_on(patch: np.ndarray, space: ColourSpace) -> Illuminant:
    grey = patch.mean(axis=0)
    if _is_linear_in_light(space):
        return Illuminant(grey, confidence=1.0)
    stored = _tones(patch, space)

    def corrected(light: Illuminant) -> np.ndarray:
        return Correction.of(space, light, Edit())(stored).mean(axis=0, keepdims=True)

    lights = neutralising_lights(lambda lights: corrected(Illuminant(lights[0])), grey[None], REACH)
    light = Illuminant(lights[0], confidence=1.0)
    if abs(tints(corrected(light))).max() < VISIBLE_TINT:
        return light

    def with_greys(colours: np.ndarray) -> Illuminant:
        assert space.to_srgb is not None
        as_bright = colours * (grey @ space.luminance) / (colours[0] @ space.luminance)
        return replace(light, greys=as_bright @ space.to_srgb.T)

    # A lattice rounds off what is done for a known grey, so the grey to name is found by trial too.
    return with_greys(neutralising_lights(lambda colours: corrected(with_greys(colours)), grey[None], FAR_REACH))


def _map_through(image: Image, windows: list[tuple[slice, slice]], patches: list[np.ndarray]) -> Illuminant:
    orientation, space = image.metadata.orientation, image.space
    shown = upright(Preview.of(image, MAP_SIZE).pixels, orientation)
    size = upright(image.pixels, orientation).shape
    seeds = [
        (_covering(rows, size[0], len(shown)), _covering(columns, size[1], shown.shape[1])) for rows, columns in windows
    ]
    shares = as_stored(spreading.shares(shown, seeds), orientation)
    greys = np.array([patch.mean(axis=0) for patch in patches])
    stored = np.stack([_tones(patch, space) for patch in patches], axis=1)
    areas = shares.mean(axis=(0, 1))[None]

    def corrected(lights: np.ndarray) -> np.ndarray:
        """A column of each grey under its light, weighed as in the whole map, stands in for the photo."""
        return Correction.of(space, Illuminant(lights[None], areas), Edit())(stored).mean(axis=0)

    lights = neutralising_lights(corrected, greys, FAR_REACH) if space.encoding == "srgb" else greys
    return Illuminant(shares @ unit(lights).astype(np.float32), confidence=1.0)


def _covering(part: slice, length: int, cells: int) -> slice:
    """The cells of a map that are interpolated anywhere in a part of a side."""
    first, last = ((pixel + 0.5) * cells / length - 0.5 for pixel in (part.start, part.stop - 1))
    return slice(max(0, int(np.floor(first))), int(np.ceil(last)) + 1)

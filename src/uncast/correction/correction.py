"""A light and the controls, as a function from colours to colours that is ready to apply."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uncast.colour.curves import LINEAR
from uncast.colour.spaces import ColourSpace
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.core.levels import Levels
from uncast.correction import display, linear, running
from uncast.correction.program import Program, program_of
from uncast.correction.transform import Transform
from uncast.errors import UncastError

_DEVELOPED = Levels(0, 65535, LINEAR)


@dataclass(frozen=True, eq=False)
class Correction:
    """A grey under the light comes out neutral, with its exposure kept, and a neutral light changes no bit.

    Keep one to correct many frames: its tables are made once.
    """

    space: ColourSpace
    transform: Transform

    @classmethod
    def of(cls, space: ColourSpace, light: Illuminant, edit: Edit) -> Correction:
        """The removal of `light`, with the edit's controls, from images in `space`."""
        _check_fits(space, light)
        if space.is_sensor:
            formula = linear.for_sensor
        elif space.encoding == "linear":
            formula = linear.for_linear
        else:
            formula = display.for_hdr if space.is_hdr else display.for_photo
        light = light.seen_in(space) if light.to_srgb is not None else light.measured_in(space)
        return cls(space, formula(space, light, edit))

    @property
    def is_identity(self) -> bool:
        return self.transform.is_identity

    @property
    def is_global(self) -> bool:
        """Whether a colour's result is the same wherever it lies in the frame."""
        return self.transform.gains is None or self.transform.gains.size == 3

    def __call__(self, colours: np.ndarray) -> np.ndarray:
        """Stored values as fractions of full scale, corrected in plain NumPy and not clipped at the end.

        The shape is (..., 3) or, with a map, a whole frame's. `apply` agrees with this within one 8-bit code.
        """
        if self.is_identity:
            return colours
        if self._works_on_light:
            colours = self.space.curve.decode(colours)
        return self.transform(colours)

    def apply(self, image: Image, blank: np.ndarray | None = None) -> Image:
        """A new image, from one in `space`. A camera RAW comes out developed, as 16-bit sRGB.

        `blank` is a spare contiguous array like the image's pixels, which the new ones may take.
        """
        if image.is_grey:
            return image
        pixels, levels = image.pixels, image.levels
        if self.is_identity:
            return replace(image, pixels=np.nan_to_num(pixels, posinf=levels.white * levels.top, neginf=levels.black))
        source = levels if self._works_on_light else replace(levels, curve=LINEAR, top=1)
        if self.space.camera is None:
            new = running.run(self._program, self.transform.gains, pixels, source, levels, pixels.dtype, blank)
            return replace(image, pixels=new)
        new = running.run(self._program, self.transform.gains, pixels, source, _DEVELOPED, np.dtype(np.uint16))
        return Image(new, metadata=replace(image.metadata, format=""))

    @property
    def _works_on_light(self) -> bool:
        """Whether the transform takes linear light, rather than values as they are stored."""
        return self.space.encoding != "srgb"

    @cached_property
    def _program(self) -> Program:
        return program_of(self.transform)


def _check_fits(space: ColourSpace, light: Illuminant) -> None:
    """A RAW's light is the scene's; a finished photo's is only what its camera left behind."""
    if light.encoding == "raw" and space.encoding == "srgb":
        raise UncastError("the light was measured in sensor RGB, but a finished photo has been balanced once already")
    if light.encoding == "srgb" and space.is_sensor:
        raise UncastError("the light is the cast left in a finished photo, which does not tell the light on a sensor")
    if light.veil is not None and space.encoding != "srgb":
        raise UncastError("the light has a veil, which describes a finished photo's values and not linear ones")
    if light.to_srgb is not None and space.to_srgb is None and light.encoding != "raw":
        raise UncastError("this sensor's colour matrix is not known, so only a light in sensor RGB can be applied")

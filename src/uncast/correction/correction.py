"""A light and the controls, made ready to apply."""

from dataclasses import dataclass

from uncast.colour.spaces import ColourSpace
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image
from uncast.correction import formula


@dataclass(frozen=True, eq=False)
class Correction:
    space: ColourSpace
    light: Illuminant
    edit: Edit

    @classmethod
    def of(cls, space: ColourSpace, light: Illuminant, edit: Edit) -> Correction:
        return cls(space, light, edit)

    def apply(self, image: Image) -> Image:
        return formula.apply(image, self.light, self.edit.strength, self.edit.warmth)

"""Random cameras: their colour matrices, and the way from balanced sensor RGB to a finished photo and back."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from uncast.correction.rendering import tone, untone
from uncast.training.simulation.chance import chance, randn, uniform

TYPICAL_CROSSTALK = torch.tensor([[0.0, -0.8, 0.0], [-0.2, 0.0, -0.4], [0.03, -0.55, 0.0]])
"""Off the diagonal of a typical matrix from balanced sensor RGB to sRGB."""

WIDE = torch.tensor([[0.53, 0.33, 0.14], [0.1, 0.87, 0.03], [0.02, 0.12, 0.86]])
"""Linear sRGB to ProPhoto's primaries, in which raw converters apply their curves."""

_TOE = 0.07
_TOP = (1 + _TOE**2.4) ** (1 / 2.4)


def keeping_grey(crosstalk: Tensor) -> Tensor:
    """Matrices with these entries off the diagonal, whose rows sum to 1."""
    return crosstalk + torch.diag_embed(1 - crosstalk.sum(-1))


def mix(matrices: Tensor, pixels: Tensor) -> Tensor:
    """Each image's colours through its own matrix."""
    planes = matrices @ pixels.permute(0, 3, 1, 2).flatten(2)
    return planes.view(*planes.shape[:2], *pixels.shape[1:3]).permute(0, 2, 3, 1)


def encoded(linear: Tensor) -> Tensor:
    """Nearly sRGB's curve, without its branch."""
    return (linear + _TOE**2.4).log_().div_(2.4).exp_().sub_(_TOE).div_(_TOP - _TOE)


def decoded(stored: Tensor) -> Tensor:
    """The inverse of `encoded`."""
    return (stored * (_TOP - _TOE) + _TOE).log_().mul_(2.4).exp_().sub_(_TOE**2.4).clamp_(min=0)


@dataclass(frozen=True)
class Camera:
    """One rendering per image."""

    matrix: Tensor
    contrast: Tensor
    shoulder: Tensor
    gamut: Tensor
    """To the primaries in which the tone curve acts."""
    keeps_hue: Tensor

    @classmethod
    def random(cls, count: int, plain: Tensor | None = None) -> Camera:
        """Where `plain`, there is no matrix or curve: gains then act as an editor's do on a finished file."""
        real = torch.ones(count, 1, 1, 1) if plain is None else (~plain).float()
        saturation = uniform(count, 0.55, 1.35) * real
        crosstalk = (TYPICAL_CROSSTALK + 0.07 * randn(count, 3, 3)) * saturation[:, 0]
        wide = chance(count, 0.5) * real
        return cls(
            keeping_grey(crosstalk),
            1 + uniform(count, 0, 0.5) * real,
            uniform(count, 0.5, 8) * real,
            torch.lerp(torch.eye(3), WIDE, wide[:, 0]),
            wide * chance(count, 0.75),
        )

    def varied(self) -> Camera:
        """Much the same, but with the edge of its gamut elsewhere.

        A photo's clipped colours lie in a plane. If only a cast ever moved that plane, it would give the cast away.
        """
        count = len(self.matrix)
        vivid = (chance(count, 0.2) * uniform(count, 0, 0.2))[:, 0]
        crosstalk = (0.05 * randn(count, 1, 1) - vivid + 0.035 * randn(count, 3, 3)) * (1 - torch.eye(3))
        return replace(self, matrix=keeping_grey(crosstalk) @ self.matrix)

    def render(self, sensor: Tensor) -> Tensor:
        """Linear sRGB, clipped as a camera clips: once after the gains and once after the matrix."""
        scene = mix(self.gamut @ self.matrix, sensor.clamp(max=1)).clamp_(1e-6, 1)
        toned = tone(scene.log().mul_(self.contrast).exp_(), self.shoulder)
        return mix(self.gamut.inverse(), self._with_hue(scene, toned)).clamp_(0, 1)

    def unrender(self, photo: Tensor) -> Tensor:
        """The inverse of `render`."""
        toned = mix(self.gamut, photo)
        scene = untone(toned, self.shoulder).clamp_(min=1e-6).log_().div_(self.contrast).exp_()
        return mix((self.gamut @ self.matrix).inverse(), self._with_hue(toned, scene)).clamp_(min=0)

    def _with_hue(self, before: Tensor, after: Tensor) -> Tensor:
        """As in the DNG SDK's curve, the middle channel keeps its place between the other two."""
        (low, high), (floor, top) = extremes(before), extremes(after)
        return torch.lerp(after, floor + (before - low) * ((top - floor) / (high - low + 1e-7)), self.keeps_hue)


def extremes(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """The least and the greatest channel, several times faster than by a reduction."""
    red, green, blue = pixels.split(1, -1)
    return red.minimum(green).minimum(blue), red.maximum(green).maximum(blue)

"""Random cameras: their colour matrices, and the way from balanced sensor RGB to a finished photo and back."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from uncast.correction.rendering import tone, untone
from uncast.training.simulation.chance import chance, rand, randn, uniform

TYPICAL_CROSSTALK = torch.tensor([[0.0, -0.8, 0.0], [-0.2, 0.0, -0.4], [0.03, -0.55, 0.0]])
"""Off the diagonal of a typical matrix from balanced sensor RGB to sRGB."""

WIDE = torch.tensor([[0.53, 0.33, 0.14], [0.1, 0.87, 0.03], [0.02, 0.12, 0.86]])
"""Linear sRGB to ProPhoto's primaries, in which raw converters apply their curves."""


def keeping_grey(crosstalk: Tensor) -> Tensor:
    """Matrices with these entries off the diagonal, whose rows sum to 1."""
    return crosstalk + torch.diag_embed(1 - crosstalk.sum(-1))


def mix(matrices: Tensor, pixels: Tensor) -> Tensor:
    return (pixels.flatten(1, 2) @ matrices.mT).view(pixels.shape)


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


def with_white_highlights(photo: Tensor, blown: Tensor) -> Tensor:
    """Highlights faded to white, and `blown` pixels bled into their neighbours as in a reduced copy.

    Cameras keep highlights white whatever the balance, so white highlights must not pass for a sign of a good one.
    """
    count, brightest = len(photo), extremes(photo)[1]
    start = uniform(count, 0.3, 0.9)
    fade = ((photo[..., 1:2] - start) / (1 - start)).clamp(0, 1) * uniform(count, -0.3, 1.5).clamp(0, 1)
    blown = (blown | (photo[..., 1:2] > uniform(count, 0.6, 1.3))).float()
    bleed = avg_pool2d(blown.permute(0, 3, 1, 2), 3, 1, 1).permute(0, 2, 3, 1) * rand(1, *blown.shape[1:]) ** 2
    white = torch.maximum(bleed * uniform(count, -0.5, 2).clamp(0), blown * chance(count, 0.6)).clamp(max=1)
    return torch.lerp(torch.lerp(photo, brightest, fade), torch.ones(1), white)


def softened(photo: Tensor, seen: Tensor) -> Tensor:
    """Blurred around its holes, as by a lens or a reduction.

    Thumbnails of sensor RGB are sharper than everyday photos. A network that could tell them apart would correct a
    real photo only as far as cameras do.
    """
    sharp = photo.sqrt()
    planes = torch.cat([sharp * seen, seen], -1).permute(0, 3, 1, 2)
    colour, coverage = avg_pool2d(planes, 3, 1, 1).permute(0, 2, 3, 1).split([3, 1], -1)
    return torch.lerp(sharp, colour / (coverage + 1e-6), uniform(len(photo), -0.4, 1.1).clamp(0, 1)).square_()


def compressed(photo: Tensor) -> Tensor:
    """What is left of JPEG in a preview: 8-bit steps, and a floor of noise under a clipped channel."""
    count = len(photo)
    noise = rand(1, *photo.shape[1:]) * (uniform(count, 0, 0.05) * chance(count, 0.7))
    photo = (photo + uniform(count, -0.004, 0.004)).clamp_(0, 1)  # Cameras differ in where they put black.
    return torch.maximum(photo.sqrt(), noise).mul_(255).round_().div_(255).square_()

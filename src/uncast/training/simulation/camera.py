"""Random cameras: their colour matrices, and the way from balanced sensor RGB to a finished photo and back."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from uncast.core.rendering import tone, untone
from uncast.training.simulation.chance import chance, uniform

TYPICAL_CROSSTALK = torch.tensor([[0.0, -0.8, 0.0], [-0.2, 0.0, -0.4], [0.03, -0.55, 0.0]])
"""Off the diagonal of a typical matrix from balanced sensor RGB to sRGB."""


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

    @classmethod
    def random(cls, count: int, plain: Tensor | None = None) -> "Camera":
        """Where `plain`, there is no matrix or curve: gains then act as an editor's do on a finished file."""
        real = torch.ones(count, 1, 1, 1) if plain is None else (~plain).float()
        saturation = uniform(count, 0.55, 1.35) * real
        crosstalk = (TYPICAL_CROSSTALK + 0.07 * torch.randn(count, 3, 3)) * saturation[:, 0]
        return cls(keeping_grey(crosstalk), 1 + uniform(count, 0, 0.3) * real, uniform(count, 0.5, 5) * real)

    def varied(self) -> "Camera":
        """Much the same, but with the edge of its gamut elsewhere.

        A photo's clipped colours lie in a plane. If only a cast ever moved that plane, it would give the cast away.
        """
        count = len(self.matrix)
        vivid = (chance(count, 0.2) * uniform(count, 0, 0.2))[:, 0]
        crosstalk = (0.05 * torch.randn(count, 1, 1) - vivid + 0.035 * torch.randn(count, 3, 3)) * (1 - torch.eye(3))
        return replace(self, matrix=keeping_grey(crosstalk) @ self.matrix)

    def render(self, sensor: Tensor) -> Tensor:
        """Linear sRGB, clipped as a camera clips: once after the gains and once after the matrix."""
        scene = mix(self.matrix, sensor.clamp(max=1)).clamp_(1e-6, 1)
        return tone(scene.log_().mul_(self.contrast).exp_(), self.shoulder)

    def unrender(self, photo: Tensor) -> Tensor:
        """The inverse of `render`."""
        scene = untone(photo, self.shoulder).clamp_(min=1e-6).log_().div_(self.contrast).exp_()
        return mix(self.matrix.inverse(), scene).clamp_(min=0)


def with_white_highlights(photo: Tensor, blown: Tensor) -> Tensor:
    """Highlights faded to white, and `blown` pixels bled into their neighbours as in a reduced copy.

    Cameras keep highlights white whatever the balance, so white highlights must not pass for a sign of a good one.
    """
    count, brightest = len(photo), photo.amax(-1, keepdim=True)
    start = uniform(count, 0.3, 0.9)
    fade = ((photo[..., 1:2] - start) / (1 - start)).clamp(0, 1) * uniform(count, -0.3, 1.5).clamp(0, 1)
    blown = (blown | (photo[..., 1:2] > uniform(count, 0.6, 1.3))).float()
    bleed = avg_pool2d(blown.permute(0, 3, 1, 2), 3, 1, 1).permute(0, 2, 3, 1) * torch.rand(1, *blown.shape[1:]) ** 2
    white = torch.maximum(bleed * uniform(count, -0.5, 2).clamp(0), blown * chance(count, 0.6)).clamp(max=1)
    return torch.lerp(torch.lerp(photo, brightest, fade), torch.ones(1), white)


def compressed(photo: Tensor) -> Tensor:
    """What is left of JPEG in a preview: 8-bit steps, and a floor of noise under a clipped channel."""
    count = len(photo)
    noise = torch.rand(1, *photo.shape[1:]) * (uniform(count, 0, 0.05) * chance(count, 0.7))
    photo = (photo + uniform(count, -0.004, 0.004)).clamp_(0, 1)  # Cameras differ in where they put black.
    return torch.maximum(photo.sqrt(), noise).mul_(255).round_().div_(255).square_()

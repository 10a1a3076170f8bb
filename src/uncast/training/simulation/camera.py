"""Random cameras: their colour matrices, and the way from balanced sensor RGB to a finished photo and back."""

from dataclasses import dataclass

import torch
from torch import Tensor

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
        return cls(keeping_grey(crosstalk), 1 + uniform(count, 0, 0.3) * real, uniform(count, 0.5, 4) * real)

    def render(self, sensor: Tensor) -> Tensor:
        """Linear sRGB, clipped as a camera clips: once after the gains and once after the matrix."""
        scene = mix(self.matrix, sensor.clamp(max=1)).clamp_(1e-6, 1)
        return tone(scene.log_().mul_(self.contrast).exp_(), self.shoulder)

    def unrender(self, photo: Tensor) -> Tensor:
        """The inverse of `render`."""
        scene = untone(photo, self.shoulder).clamp_(min=1e-6).log_().div_(self.contrast).exp_()
        return mix(self.matrix.inverse(), scene).clamp_(min=0)


def compressed(photo: Tensor) -> Tensor:
    """What is left of JPEG in a preview: 8-bit steps, and a floor of noise under a clipped channel."""
    count = len(photo)
    noise = torch.rand(1, *photo.shape[1:]) * (uniform(count, 0, 0.05) * chance(count, 0.7))
    return torch.maximum(photo.sqrt(), noise).mul_(255).round_().div_(255).square_()

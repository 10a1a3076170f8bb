"""What a wrong white balance preset did to real photos (Afifi and Brown 2019), as polynomials of stored values."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from uncast.errors import UncastError, naming
from uncast.training.simulation.camera import decoded, encoded, mix
from uncast.training.simulation.chance import rand

ALIKE = 12
"""One polynomial is wild outside its own photo's colours, so each is averaged over so many that treat grey alike."""


@dataclass(frozen=True)
class Presets:
    """One polynomial per image."""

    matrices: Tensor
    """(N, 3, 9)"""

    @classmethod
    def random(cls, count: int, path: str) -> Presets:
        table = _table(path)
        return cls(table[(rand(count) * len(table)).long()])

    def render(self, photo: Tensor) -> Tensor:
        """From linear sRGB with the right balance to linear sRGB with the wrong one."""
        return decoded(mix(self.matrices, _terms(encoded(photo))).clamp_(0, 1))


def _terms(stored: Tensor) -> Tensor:
    planes = stored.permute(0, 3, 1, 2)
    red, green, blue = planes.split(1, 1)
    return torch.cat([planes, planes.square(), red * green, red * blue, green * blue], 1).permute(0, 2, 3, 1)


@lru_cache(1)
def _table(path: str) -> Tensor:
    with naming(path, "not a NumPy file"):
        stored = np.load(path)
        if stored.shape[-2:] != (9, 3):
            raise UncastError(f"presets are 9x3 matrices, not an array of shape {stored.shape}")
    matrices = torch.tensor(stored, dtype=torch.float32).reshape(-1, 9, 3)
    greys = torch.tensor([0.25, 0.5, 0.7]).view(1, 1, 3, 1).expand(1, 1, 3, 3)
    effects = (_terms(greys)[0] @ matrices).flatten(1)
    count = min(ALIKE, len(matrices))
    alike = [torch.cdist(some, effects).topk(count, largest=False).indices for some in effects.split(1000)]
    return matrices[torch.cat(alike)].mean(1).mT

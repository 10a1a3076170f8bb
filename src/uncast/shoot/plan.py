"""What is to be done to each file of a shoot."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from uncast.core.edit import Edit

if TYPE_CHECKING:
    from uncast.shoot.looks import Look


@dataclass
class Plan:
    batch: dict[str, Edit]
    """By path or URL. A photo that could not be read keeps the edit that was asked for, and fails with it later."""
    looks: dict[str, Look] = field(default_factory=dict)
    """Of the photos whose light came from a look at them all."""
    scenes: dict[str, int] = field(default_factory=dict)

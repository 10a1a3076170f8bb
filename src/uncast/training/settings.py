"""The settings of a training run, part by part. docs/training.md explains each. This module does not import torch."""

from collections.abc import Collection
from dataclasses import dataclass, fields

from uncast.core import spec
from uncast.errors import UsageError


@dataclass(frozen=True)
class Architecture:
    """What the rest of training needs to know of a network."""

    builder: str
    """The module in `networks` and the function in it, with a dot between."""
    settings: tuple[str, ...] = ()
    """Those that it reads."""
    pretrained: str = ""
    """How the name of its backbone's file starts."""
    coarse_map: bool = False
    """Whether it gives Hemrit and Meehan's map: trained on each cell's median, and enlarged with a box."""


NETWORKS = {
    "cascade": Architecture(
        "cascade.build",
        ("stages", "weighing", "members", "channels", "local", "caution", "restraint", "backbone", "weights"),
    ),
    "googlenet": Architecture("googlenet.build", ("backbone", "weights"), "googlenet"),
    "fc4": Architecture("fc4.pooled", ("weights",), "squeezenet1_1"),
    "mem": Architecture("fc4.unpooled", ("weights",), "squeezenet1_1", coarse_map=True),
    "bianco": Architecture("bianco.build"),
}
VIEWS = {"shifted": (), "zoomed": ("smallest",), "cropped": ()}
SIMULATORS = {
    "nothing": (),
    "sensor": ("collage", "paint", "mixed", "relight", "sensors", "lamps", "darkness"),
    "photo": ("collage", "paint", "mixed", "presets", "as_shot", "uncast", "veils"),
}
"""As for `VIEWS`: each choice, with the settings that it reads."""


@dataclass(frozen=True)
class NetworkSettings:
    network: str = "cascade"
    backbone: str = ""
    weights: str = ""
    stages: str = "histogram+picture+histogram"
    weighing: bool = False
    members: int = 1
    channels: int = 32
    local: bool = False
    caution: float = 0.0
    restraint: float = 0.0
    start: str = ""
    keep: float = 0.0
    frozen_statistics: bool = False

    @property
    def architecture(self) -> Architecture:
        return NETWORKS[self.network]

    @property
    def gives_map(self) -> bool:
        return self.local or self.architecture.coarse_map


@dataclass(frozen=True)
class ViewSettings:
    size: int = 64
    aspect: float = 1.0
    crop: int = 0
    views: str = "zoomed"
    smallest: float = 0.5
    rotation: float = 0.0
    flips: int = 8

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of the model's input."""
        return self.size, round(self.size * self.aspect)


@dataclass(frozen=True)
class SimulatorSettings:
    simulate: str = "nothing"
    colour: float = 0.0
    collage: float = 0.0
    paint: float = 0.0
    mixed: float = 0.0
    relight: float = 0.0
    sensors: float = 0.0
    lamps: float = 0.0
    darkness: float = 0.0
    presets: str = ""
    as_shot: float = 0.0
    uncast: float = 0.0
    veils: float = 0.0


@dataclass(frozen=True)
class OptimiserSettings:
    loss: str = "l1"
    steadiness: float = 0.0
    optimiser: str = "adam"
    rate: float = 3e-4
    head_rate: float = 1.0
    head_only: bool = False
    decay: float = 0.0
    schedule: str = "constant"
    batch: int = 16
    epochs: int = 300
    steps: int = 0
    seed: int = 0
    device: str = "auto"


_CHOICES: dict[str, Collection[str]] = {
    "network": NETWORKS,
    "views": VIEWS,
    "simulate": SIMULATORS,
    "loss": ("l1", "l2", "l3", "l4", "mse", "reproduction"),
    "optimiser": ("sgd", "adam", "muon"),
    "schedule": ("constant", "step", "cosine"),
    "device": ("auto", "cpu", "cuda", "mps"),
}
_SHARES = ("collage", "paint", "mixed", "relight", "lamps", "darkness", "as_shot", "uncast", "veils", "keep")
_LIMITS: dict[str, tuple[float, float]] = {
    "size": (32, 1024),
    "aspect": (0.25, 4),
    "batch": (2, 4096),
    "smallest": (0.05, 1),
    "colour": (0, 0.9),
    "channels": (8, 256),
    "members": (1, 8),
    "epochs": (1, 10**6),
} | dict.fromkeys(_SHARES, (0, 1))


@dataclass(frozen=True)
class Recipe(OptimiserSettings, SimulatorSettings, ViewSettings, NetworkSettings):
    """All four parts."""

    def __post_init__(self) -> None:
        for name, known in _CHOICES.items():
            if getattr(self, name) not in known:
                raise spec.unknown(name, getattr(self, name), known)
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, int | float) and not 0 <= value < float("inf"):
                raise UsageError(f"{field.name} must be finite and not negative, not {value}")
        for name, (low, high) in _LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise UsageError(f"{name} must be from {low} to {high}, not {getattr(self, name)}")
        if self.flips not in (1, 2, 4, 8):
            raise UsageError(f"flips must be 1, 2, 4 or 8, not {self.flips}")

    def idle_settings(self) -> dict[str, str]:
        """The settings that would do nothing, each with the choice that makes it so."""
        readers = {
            "network": {name: network.settings for name, network in NETWORKS.items()},
            "views": VIEWS,
            "simulate": SIMULATORS,
        }
        idle = {"epochs": f"steps={self.steps}"} if self.steps else {}
        if self.network == "cascade" and self.simulate == "sensor":
            idle["backbone"] = "network=cascade and simulate=sensor"
        if not self.start:
            idle["keep"] = "no start"
        if not self.backbone and not self.architecture.pretrained:
            idle["weights"] = f"network={self.network}"
        for part, read_by in readers.items():
            choice = getattr(self, part)
            unread = {name for names in read_by.values() for name in names} - set(read_by[choice])
            idle |= dict.fromkeys(unread, f"{part}={choice}")
        return idle

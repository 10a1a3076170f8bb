"""Recipes: every setting of a training run. This module does not import torch."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from uncast.core import spec
from uncast.errors import UncastError, UsageError, naming

FORMAT = 1
FOLDER = Path(__file__).parent / "recipes"
CHOICES = {
    "network": ("cascade", "googlenet", "fc4", "mem", "bianco"),
    "loss": ("l1", "l2", "l3", "l4", "mse", "reproduction"),
    "optimiser": ("sgd", "adam", "muon"),
    "schedule": ("constant", "step", "cosine"),
    "views": ("shifted", "zoomed", "cropped"),
    "simulate": ("nothing", "sensor", "photo"),
    "device": ("auto", "cpu", "cuda", "mps"),
}


@dataclass(frozen=True)
class Recipe:
    """docs/training.md explains each setting."""

    network: str = "cascade"
    backbone: str = ""
    weights: str = ""
    stages: str = "histogram+picture+histogram"
    weighing: bool = False
    members: int = 1
    channels: int = 32
    local: bool = False
    caution: float = 0.0
    start: str = ""
    frozen_statistics: bool = False

    size: int = 64
    aspect: float = 1.0
    crop: int = 0
    views: str = "zoomed"
    smallest: float = 0.5
    rotation: float = 0.0
    flips: int = 8
    colour: float = 0.0

    simulate: str = "nothing"
    relight: float = 0.0
    sensors: float = 0.0
    collage: float = 0.0
    darkness: float = 0.0
    paint: float = 0.0
    mixed: float = 0.0

    loss: str = "l1"
    optimiser: str = "adam"
    rate: float = 3e-4
    head_rate: float = 1.0
    decay: float = 0.0
    schedule: str = "constant"
    batch: int = 16
    epochs: int = 300
    steps: int = 0
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        for name, known in CHOICES.items():
            if getattr(self, name) not in known:
                raise spec.unknown(name, getattr(self, name), known)
        for name, value in vars(self).items():
            if isinstance(value, int | float) and not 0 <= value < float("inf"):
                raise UsageError(f"{name} must be finite and not negative, not {value}")
        limits = {
            "size": (32, 1024),
            "aspect": (0.25, 4),
            "batch": (2, 4096),
            "smallest": (0.05, 1),
            "colour": (0, 0.9),
        }
        for name, (low, high) in (limits | {"channels": (8, 256), "members": (1, 8), "epochs": (1, 10**6)}).items():
            if not low <= getattr(self, name) <= high:
                raise UsageError(f"{name} must be from {low} to {high}, not {getattr(self, name)}")
        if self.flips not in (1, 2, 4, 8):
            raise UsageError(f"flips must be 1, 2, 4 or 8, not {self.flips}")

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of the model's input."""
        return self.size, round(self.size * self.aspect)


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load(recipe: str) -> Recipe:
    """A built-in recipe or a TOML file, with any settings after a colon: `googlenet:loss=mse,size=96`."""
    name, options = spec.split(recipe)
    path = FOLDER / f"{name}.toml" if name in names() else Path(name)
    if not path.is_file():
        raise spec.unknown("recipe", name, names())
    with naming(path, "not a TOML file in UTF-8"):
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if settings.pop("format", FORMAT) > FORMAT:
            raise UncastError("this recipe needs a newer uncast")
        base = settings.pop("base", None)
        if base is not None and base not in names():
            raise spec.unknown("base recipe", base, names())
        written = spec.configured(load(base) if base else Recipe(), settings)
    return _with_weights_file(spec.configured(written, options))


def _with_weights_file(recipe: Recipe) -> Recipe:
    """With a folder of weights replaced by the file in it for this network, or by none if the network needs none."""
    if not recipe.weights:
        return recipe
    if not Path(recipe.weights).is_dir():
        return replace(recipe, weights=str(Path(recipe.weights).absolute()))
    stem = {"googlenet": recipe.backbone or "googlenet", "fc4": "squeezenet1_1", "mem": "squeezenet1_1"}.get(
        recipe.network
    )
    found = sorted(path for path in Path(recipe.weights).iterdir() if stem and path.name.startswith(stem))
    if stem and not found and not recipe.backbone:
        raise UncastError(f"{recipe.weights}: holds no file named {stem}")
    return replace(recipe, weights=str(found[0].absolute()) if found else "")

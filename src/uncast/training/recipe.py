"""Read recipes: built in, or from TOML files. This module does not import torch."""

import tomllib
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from uncast.core import spec
from uncast.errors import UncastError, UsageError, naming
from uncast.estimators.learned import Model
from uncast.training.settings import Recipe

FORMAT = 2
FOLDER = Path(__file__).parent / "recipes"


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load(recipe: str) -> Recipe:
    """A built-in recipe or a TOML file, with any settings after a colon: `googlenet:loss=mse,size=96`."""
    name, options = spec.split(recipe)
    path = FOLDER / f"{name}.toml" if name in names() else Path(name)
    if not path.is_file():
        raise spec.unknown("recipe", name, names())
    with naming(path, "not a TOML file in UTF-8"):
        written = _from_file(path)
    result = _with_weights_file(_configured(written, options))
    if complaint := _complaint(result, options):
        raise UsageError(complaint)
    return replace(result, presets=str(Path(result.presets).absolute())) if result.presets else result


def _from_file(path: Path) -> Recipe:
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    version = settings.pop("format", 1)
    if version > FORMAT:
        raise UncastError("this recipe needs a newer uncast")
    base = settings.pop("base", None)
    if base is not None and base not in names():
        raise spec.unknown("base recipe", base, names())
    recipe = _configured(load(base) if base else Recipe(), settings)
    if complaint := _complaint(recipe, settings):
        if version > 1:
            raise UsageError(complaint)
        warnings.warn(f"{path}: {complaint}", stacklevel=3)  # Format 1 allowed it.
    return recipe


def _configured(base: Recipe, stated: Mapping[str, Any]) -> Recipe:
    """A model file to go on from brings its own shape, unless that is stated too."""
    recipe = spec.configured(base, stated)
    if "start" not in stated or not Path(recipe.start).is_file():
        return recipe
    earlier = Model(recipe.start).card.recipe
    shape = ["stages", "channels", "members", "weighing"]
    if recipe.head_only:  # Nothing would teach the model another way to decide.
        shape += ["caution", "restraint"]
    inherited = {name: earlier.get(name, getattr(Recipe, name)) for name in shape if name not in stated}
    return replace(recipe, **inherited)


def _complaint(recipe: Recipe, stated: Mapping[str, Any]) -> str | None:
    """What is wrong, if one of the `stated` settings asks for something and does nothing."""
    for name, reason in recipe.idle_settings().items():
        if name in stated and getattr(recipe, name):
            return f"{name} does nothing with {reason}"
    return None


def _with_weights_file(recipe: Recipe) -> Recipe:
    """With a folder of weights replaced by the file in it for this network, or by none if the network needs none."""
    if not recipe.weights:
        return recipe
    weights = Path(recipe.weights).absolute()
    if not weights.is_dir():
        return replace(recipe, weights=str(weights))
    stem = recipe.backbone or recipe.architecture.pretrained
    if not stem:
        return replace(recipe, weights="")
    found = sorted(path for path in weights.iterdir() if path.name.startswith(stem))
    if not found and not recipe.backbone:
        raise UncastError(f"{recipe.weights}: holds no file named {stem}")
    return replace(recipe, weights=str(found[0]) if found else "")

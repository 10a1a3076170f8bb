"""The methods that a benchmark can name: any of uncast's, and a function in a Python file, as `mine.py:function`."""

import importlib.util
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from uncast import api
from uncast.core import spec
from uncast.core.edit import Edit
from uncast.core.illuminant import Illuminant
from uncast.core.preview import SIZE, Preview
from uncast.errors import UsageError, naming
from uncast.estimators import registry

_OWN = re.compile(r"(.+\.py)(?::(\w*))?")


@dataclass(frozen=True)
class _Own:
    """A function that may answer with plain numbers."""

    function: Callable[[Preview], Any]
    preview_size: int

    def __call__(self, preview: Preview) -> Illuminant:
        with naming(getattr(self.function, "__name__", "the method"), "it failed"):
            light = self.function(preview)
            return light if isinstance(light, Illuminant) else Illuminant(np.asarray(light))


def checked(method: str, local: bool | None) -> str:
    """`method` as a worker in another folder can find it. Fails now on what would fail for each image."""
    if own := _OWN.fullmatch(method):
        method = f"{Path(own[1]).absolute()}:{own[2] or ''}"
        resolve(method, local)
        return method
    return str(api.prepared(Edit(method, local)).method)


def resolve(method: str, local: bool | None) -> registry.Estimator:
    own = _OWN.fullmatch(method)
    if not own:
        return registry.resolve(method, local)
    path, name = Path(own[1]), own[2]
    if not name:
        raise UsageError(f"{path}: name its function too, as in {path.name}:estimate")
    functions = _functions(path, path.stat().st_mtime_ns)
    if name not in functions:
        raise spec.unknown(f"function in {path.name}", name, functions)
    return _Own(functions[name], getattr(functions[name], "preview_size", SIZE))


@cache
def _functions(path: Path, _changed: int) -> dict[str, Any]:
    """Run the file as a module, with its own folder on the path as a script's is."""
    description = importlib.util.spec_from_file_location(f"_uncast_method_{path.stem}", path)
    assert description and description.loader
    module = sys.modules[description.name] = importlib.util.module_from_spec(description)
    sys.path.append(str(path.parent))
    with naming(path, "it failed to load"):
        description.loader.exec_module(module)
    return {name: value for name, value in vars(module).items() if callable(value)}

"""A digest of everything but the source that decides what an output looks like."""

import json
import os
from functools import cache
from pathlib import Path

import uncast
from uncast import api, correction
from uncast.core import spec
from uncast.core.edit import Edit
from uncast.errors import naming
from uncast.estimators import registry, shipped
from uncast.shoot.ledger import content_digest, digest


class Fingerprints:
    """For one run, in which each edit is digested and each file is read only once."""

    def __init__(self, *settings: object) -> None:
        self._settings = uncast.__version__, *settings
        self._content = cache(content_digest)
        formulas = Path(correction.__file__).parent.glob("*.npz")
        self._shipped = sorted(path for path in (*shipped.FOLDER.iterdir(), *formulas) if path.is_file())
        self.of = cache(self._of)

    def _of(self, edit: Edit) -> str:
        options = edit.to_dict()
        for name, path in _named_files(edit).items():  # By content, so that a shoot can move with its mask.
            with naming(path):
                options[name] = self._content(path)
        weights = [(path.name, self._content(path)) for path in self._shipped if _may_use(edit, path)]
        return digest(self._settings, weights, json.dumps(options, sort_keys=True))


def _named_files(edit: Edit) -> dict[str, Path]:
    files = {"method": api.model_file(edit), "mask": edit.mask, "reference": edit.reference, "light": edit.light}
    return {name: Path(file) for name, file in files.items() if isinstance(file, str | os.PathLike)}


def _may_use(edit: Edit, path: Path) -> bool:
    """A shipped model is named for its method, with `-local` if it serves that option. Other files may serve any."""
    if path.suffix != ".onnx":
        return True
    if path.stem.endswith("-local") and not edit.local and edit.method == "auto":
        return False
    name = spec.split(str(edit.method))[0]
    return edit.light is None and edit.kelvin is None and path.stem.startswith(registry.known_name(name) or name)

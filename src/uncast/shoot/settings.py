"""Everything that decides what an output looks like."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import uncast
from uncast import api, io
from uncast.api.sources import read_mask
from uncast.colour.spaces import Encoding
from uncast.core import spec
from uncast.core.illuminant import Illuminant
from uncast.correction import formula
from uncast.errors import naming
from uncast.estimators import registry, shipped
from uncast.estimators.grey_card import Region


@dataclass(frozen=True)
class Settings:
    method: str | Illuminant = "auto"
    local: bool | None = None
    mask: Path | None = None
    region: Region | None = None
    encoding: Encoding | None = None
    black: float | None = None
    white: float | None = None
    strength: float = 1.0
    warmth: float = 0.0
    quality: int | None = None
    lock: bool = False

    def checked(self) -> Settings:
        """Fails on what would fail for every file. Paths come back absolute, for workers in other folders."""
        formula.check_controls(self.strength, self.warmth)
        io.check_quality(self.quality)
        method = api.given_light(self.method) or self.method
        api.check_choices(method, self.local, self.mask, self.region)
        if isinstance(method, str):
            registry.resolve(method, self.local)
            method = str(Path(method).absolute()) if self._model_file() else method
        mask = self.mask and self.mask.absolute()
        if mask:
            read_mask(mask)
        return replace(self, method=method, mask=mask)

    def _model_file(self) -> Path | None:
        is_name = not isinstance(self.method, str) or registry.known_name(spec.split(self.method)[0])
        return (
            None if is_name or shipped.model_path(str(self.method)).parent == shipped.FOLDER else Path(str(self.method))
        )

    @property
    def estimating(self) -> dict[str, Any]:
        """The options for `api.estimate`."""
        return {name: getattr(self, name) for name in ("local", "mask", "region", "encoding", "black", "white")}

    @property
    def controls(self) -> dict[str, Any]:
        return {"strength": self.strength, "warmth": self.warmth}

    def fingerprint(self) -> str:
        """Changes with the settings, the files that they name, and uncast's own version and models."""
        models = sorted((entry.name, entry.stat().st_size) for entry in os.scandir(shipped.FOLDER))
        digest = hashlib.sha256(ascii((uncast.__version__, models, self)).encode())
        if isinstance(self.method, Illuminant):
            digest.update(self.method.map.tobytes() + ascii(self.method.to_srgb).encode())
        for path in filter(None, (self.mask, self._model_file())):
            with naming(path):
                digest.update(path.read_bytes())
        return digest.hexdigest()

    def with_light(self, light: Illuminant) -> Settings:
        """Apply `light`, which these settings found, to every file."""
        return replace(self, method=light, local=None, mask=None, region=None)

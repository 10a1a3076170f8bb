"""A folder with `labels.csv`."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from uncast.colour.curves import Gamma
from uncast.core.illuminant import Illuminant
from uncast.datasets import table
from uncast.datasets.sample import Sample
from uncast.errors import UncastError


def load(labels: Path) -> Iterator[Sample]:
    seen: dict[Path, str] = {}
    for row in table.rows(labels, ("file", "r", "g", "b")):
        path = _existing(labels.parent, row)
        if seen.setdefault(path, row.where) != row.where:
            raise UncastError(f"{row.where}: {row.text('file')} is listed twice, first in {seen[path]}")
        fold = row.text("fold").removesuffix(".0").removesuffix(",0")
        yield Sample(
            path, light(row), camera=row.text("camera"), scene=row.text("scene"), fold=fold, levels=_levels(row, path)
        )


def light(row: table.Row, columns: Sequence[str] = ("r", "g", "b")) -> Illuminant:
    rgb = np.array([row.number(column) for column in columns])
    if not rgb.all():
        raise UncastError(f"{row.where}: {columns[int(rgb.argmin())]} is 0, but a light needs some of each colour")
    return Illuminant(rgb)


def _existing(folder: Path, row: table.Row) -> Path:
    name = row.text("file").replace("\\", "/")
    for form in ("NFC", "NFD"):
        if (path := folder / unicodedata.normalize(form, name)).is_file():
            return path
    raise UncastError(f"{row.where}: there is no file {name!r}")


def _levels(row: table.Row, path: Path) -> dict[str, Any]:
    finished = path.suffix.lower() in (".jpg", ".jpeg", ".heic", ".webp", ".avif") and not row.text("gamma")
    levels: dict[str, Any] = {name: row.number(name, whole=True) for name in ("black", "white") if row.text(name)}
    encoding = row.text("encoding").lower() or ("srgb" if finished else "raw")
    if encoding not in ("raw", "linear", "srgb"):
        raise UncastError(f"{row.where}: encoding is {encoding!r}, not raw, linear or srgb")
    if levels.get("white", np.inf) <= levels.get("black", 0):
        raise UncastError(f"{row.where}: white must be above black")
    levels["encoding"] = encoding
    if row.text("gamma"):
        if not 0.2 <= row.number("gamma") <= 5:
            raise UncastError(f"{row.where}: gamma is {row.text('gamma')}, but must be from 0.2 to 5")
        levels["curve"] = Gamma(row.number("gamma"))
    elif encoding != "srgb":
        levels["curve"] = None
    return levels

"""Estimates as a table, JSON or CSV."""

import io
import json
import sys
from collections.abc import Sequence
from typing import Any

from uncast.cli.terminal import aligned, printable
from uncast.io import spreadsheet
from uncast.shoot.estimating import Row

_DECIMALS = {"r": 4, "g": 4, "b": 4, "gain_r": 3, "gain_g": 3, "gain_b": 3, "kelvin": 0, "tint": 1, "confidence": 2}
_DECIMALS |= {"move": 1, "mixed": 2, "start": 3, "end": 3}
"""How many the table shows."""
_LIGHT_COLUMNS = ("r", "g", "b", "gain_r", "gain_g", "gain_b")
_MAP_SIDE = 16


class Printer:
    """Prints rows as they come, so that a long run shows results at once and holds none."""

    def __init__(self, style: str, names: Sequence[str], scenes: bool, shots: bool, cubes: bool) -> None:
        self._style, self._rows = style, 0
        self._columns = ["file", *_LIGHT_COLUMNS, "kelvin", "tint", "confidence", "move", "mixed"]
        optional = {"scene": scenes, "shot": shots, "start": shots, "end": shots, "cube": cubes}
        self._columns += [name for name, is_wanted in optional.items() if is_wanted]
        self._widths = [max(len(name), 6) for name in self._columns]
        self._widths[0] = max([6, *(len(printable(name)) for name in names)])
        if style == "csv" and isinstance(sys.stdout, io.TextIOWrapper):  # Windows would use the locale's encoding.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")

    def row(self, row: Row) -> None:
        fields = _fields(row)
        cells = fields | dict(zip(_LIGHT_COLUMNS, fields["rgb"] + fields["gains"], strict=True))
        if self._style == "json":
            print(",\n" if self._rows else "[\n", json.dumps(fields), end="")
        elif self._style == "csv":
            if not self._rows:
                print(spreadsheet.line(self._columns), end="")
            print(spreadsheet.line(map(cells.get, self._columns)), end="")
        else:
            if not self._rows:
                print(aligned(self._columns, self._widths))
            print(aligned([_text(name, cells.get(name)) for name in self._columns], self._widths))
        self._rows += 1

    def close(self) -> None:
        if self._style == "json":
            print("\n]" if self._rows else "[]")


def _fields(row: Row) -> dict[str, Any]:
    light, move, seconds = row.seen.light, row.seen.move, row.seen.seconds
    start, end = (round(time, 6) for time in seconds) if seconds else (None, None)
    optional = {"move": None if move is None else round(move, 2), "scene": row.scene}
    optional |= {"shot": row.shot, "start": start, "end": end}
    fields = {"file": row.file, **light.summary()} | {name: x for name, x in optional.items() if x is not None}
    if row.cube:
        fields["cube"] = row.cube
    if not light.is_global:
        height, width = (min(side, _MAP_SIDE) for side in light.map.shape[:2])
        fields["map"] = light.upsampled(height, width).astype(float).round(5).tolist()
    return fields


def _text(name: str, value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:.{_DECIMALS.get(name, 0)}f}"
    return "-" if value is None else str(value)

"""Read a table of labels as a spreadsheet may have saved it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from uncast.errors import UncastError, naming


@dataclass(frozen=True)
class Row:
    where: str
    """The file and row, for messages."""
    cells: dict[str, str]
    decimal_mark: str

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, whole: bool = False) -> float:
        """A finite number that is not negative. `whole` says that fractions are unusual in this column."""
        text = self.text(column)
        grouped = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", text)
        if grouped and (whole or grouped[1] != self.decimal_mark):
            raise UncastError(f"{self.where}: {column} is {text!r}, which is ambiguous; drop any thousands separator")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            raise UncastError(f"{self.where}: {column} is {repr(text) if text else 'empty'}, not a number") from None
        if not math.isfinite(value) or value < 0:
            raise UncastError(f"{self.where}: {column} is {text}, but must be finite and not negative")
        return value


def rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that names the `required` columns. Column names are in lower case."""
    with naming(path, "not UTF-8 text; save it as CSV UTF-8"):
        text = path.read_text(encoding="utf-8-sig")
    for delimiter in ",;\t|":
        with naming(path, "not a CSV table"):
            lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            table = [[cell.strip() for cell in line] for line in lines]
        start = next((i for i, line in enumerate(table) if set(required) <= {cell.lower() for cell in line}), None)
        if start is not None:
            break
    else:
        raise UncastError(f"{path}: no row names the columns {', '.join(required)}")
    header = [name.lower() for name in table[start]]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UncastError(f"{path}: the column {twice[0]} appears twice")
    body = [(n, line) for n, line in enumerate(table[start + 1 :], start + 2) if any(line) and line != table[start]]
    fractions = (re.fullmatch(r"0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,})", cell) for _, line in body for cell in line)
    mark = next((found[1] or found[2] for found in fractions if found), "," if delimiter == ";" else ".")
    for number, line in body:
        if any(line[len(header) :]):
            raise UncastError(f"{path}, row {number}: more cells than columns; is a decimal comma not quoted?")
        yield Row(f"{path}, row {number}", dict(zip(header, line, strict=False)), mark)

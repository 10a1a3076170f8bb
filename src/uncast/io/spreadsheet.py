"""Write CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable


def line(cells: Iterable[object]) -> str:
    """One row. Text that would run as a formula gets a leading apostrophe."""
    safe = [f"'{c}" if isinstance(c, str) and c.lstrip().startswith(("=", "+", "-", "@")) else c for c in cells]
    # Quoting all text keeps a semicolon in a name from starting a new cell where that is the separator.
    risky = any(isinstance(cell, str) and set(cell) & set(";\t\r") for cell in safe)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL).writerow(safe)
    return text.getvalue()

"""Write CSV that is safe to open in a spreadsheet and to print in a terminal."""

import csv
import io
import re
from collections.abc import Iterable

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters but for tab and line feed, those that reorder text, and bytes of a name that were not UTF-8."""


def line(cells: Iterable[object]) -> str:
    """One row. Control characters are spelt out, as `\\x1b`, and a would-be formula gets an apostrophe."""
    safe = [_inert(cell) if isinstance(cell, str) else cell for cell in cells]
    # Quoting all text keeps a semicolon in a name from starting a new cell where that is the separator.
    risky = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in safe)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL).writerow(safe)
    return text.getvalue()


def _inert(text: str) -> str:
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    text = _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return f"'{text}" if is_formula else text

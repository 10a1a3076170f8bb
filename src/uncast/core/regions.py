"""Parts of a photo, as users name them."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from uncast.errors import UsageError

type Region = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the photo as it is shown."""


def regions_of(given: Any) -> tuple[Region, ...]:
    """From nothing, one region or several, each as four numbers or as text."""
    if given is None:
        return ()
    is_one = isinstance(given, str) or not hasattr(given, "__len__") or any(isinstance(x, Real) for x in given)
    return tuple(map(_region, [given] if is_one else given))


def _region(given: Any) -> Region:
    parts: Sequence[Any] = list(given) if hasattr(given, "__len__") else []
    if isinstance(given, str):
        parts = [int(part) if part.strip().isdecimal() else part for part in given.split(",")]
    if len(parts) != 4 or not all(isinstance(part, Integral) for part in parts):
        raise UsageError(f"a region is X,Y,WIDTH,HEIGHT in whole pixels, not {given!r}")
    x, y, width, height = map(int, parts)
    return x, y, width, height

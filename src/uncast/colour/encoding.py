"""The kinds of values that an image holds. It stands apart so that the command can name them without NumPy."""

from typing import Literal

Encoding = Literal["srgb", "linear", "raw"]
"""A finished picture with any curve, linear light in known primaries, or linear sensor RGB that is not yet balanced."""

"""How large an image may be. Call these with the header's figures, before decoding."""

from uncast.errors import UncastError

MOST_PIXELS = 500_000_000
MOST_TEXT = 1 << 26
"""The most bytes that a compressed profile or text may hold."""
DEFLATE_RATIO = 1032
"""The most that deflate can shrink data by."""


def check_size(width: int, height: int, frames: int = 1) -> None:
    if (count := int(width) * int(height) * frames) > MOST_PIXELS:
        raise UncastError(f"{count / 1e6:.0f} megapixels is above the limit of {MOST_PIXELS // 10**6}")


def check_claim(width: int, height: int, least: float, present: int) -> None:
    """Refuse a picture whose coded data needs at least `least` bytes, where fewer are present."""
    if present < least:
        raise UncastError(f"it is cut off or damaged: {present} bytes cannot hold its {width}x{height} pixels")

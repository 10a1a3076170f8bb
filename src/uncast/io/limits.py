"""How large an image may be."""

from uncast.errors import UncastError

MOST_PIXELS = 500_000_000


def check_size(width: int, height: int, frames: int = 1) -> None:
    """Call with the header's figures, before decoding."""
    if (count := int(width) * int(height) * frames) > MOST_PIXELS:
        raise UncastError(f"{count / 1e6:.0f} megapixels is above the limit of {MOST_PIXELS // 10**6}")

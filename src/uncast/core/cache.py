"""Where uncast keeps what it can make again."""

import os
from pathlib import Path

import platformdirs


def folder(name: str) -> Path:
    """A folder inside the system's usual cache for this user. It may not exist yet."""
    earlier = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "uncast", name)
    if earlier.is_dir():  # Version 0.1 used it on every system, and kept its record of single outputs there.
        return earlier
    return platformdirs.user_cache_path("uncast", appauthor=False) / name

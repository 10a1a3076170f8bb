"""Where uncast keeps what it can make again."""

from pathlib import Path

import platformdirs


def folder(name: str) -> Path:
    """A folder inside the system's usual cache for this user. It may not exist yet."""
    return platformdirs.user_cache_path("uncast", appauthor=False) / name

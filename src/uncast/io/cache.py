"""Where uncast keeps what it can make again."""

import os
from pathlib import Path


def folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "uncast" / name

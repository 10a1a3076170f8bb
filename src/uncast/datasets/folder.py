"""Find a dataset's files, wherever in its folder they have been put."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from uncast.errors import UncastError, naming, needs_extra


def natural(text: object) -> list[tuple[int, str]]:
    """A sort key that puts 2 before 10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", str(text))]


class Folder:
    """All visible files under `root`, looked up by name without regard to case."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._named: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(root.rglob("*.*")):
            if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts):
                self._named[path.name.lower()].append(path)

    def matching(self, pattern: str) -> list[Path]:
        """The files whose whole name, in lower case, matches a regular expression."""
        matches = re.compile(pattern).fullmatch
        return sorted((path for name, paths in self._named.items() if matches(name) for path in paths), key=natural)

    def all_named(self, *names: str) -> list[Path]:
        return [path for name in names for path in self._named.get(name.lower(), [])]

    def named(self, *names: str, within: str = "") -> Path:
        """The first file with one of these names; with `within`, only from a folder of that name."""
        for path in self.all_named(*names):
            if within.lower() in ("", path.parent.name.lower()):
                return path
        raise UncastError(f"{self.root}: {Path(within, names[0])} is missing")


def matlab(path: Path) -> dict[str, Any]:
    with needs_extra("datasets"):
        from scipy.io import loadmat
    with naming(path, "not a MATLAB file that SciPy reads"):
        return loadmat(path, squeeze_me=True)

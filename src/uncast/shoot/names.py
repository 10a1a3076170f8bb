"""Give every source an output name of its own."""

import itertools
import unicodedata
from collections.abc import Mapping
from pathlib import PurePath

from uncast.io.registry import FORMATS, RAW_SUFFIXES, VIDEO_SUFFIXES


def _key(name: str) -> str:
    """Equal for names that some file system takes to be the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _converted(place: str, kind: str) -> str:
    path = PurePath(place)
    suffix = path.suffix.lower()
    wanted = "" if suffix in VIDEO_SUFFIXES else kind or ("tiff" if suffix in RAW_SUFFIXES else "")
    return (
        str(path.with_suffix(FORMATS[wanted].suffixes[0]))
        if wanted and suffix not in FORMATS[wanted].suffixes
        else place
    )


def output_names(places: Mapping[str, str], kind: str = "") -> dict[str, str]:
    """For each source's place, the output's. `kind` is the format to convert photos to.

    A file that keeps its name has first claim to it. Then a.NEF becomes a_NEF.tif, and after that numbers are added.
    """
    taken: set[str] = set()
    names = dict.fromkeys(places, "")
    for source, place in sorted(places.items(), key=lambda entry: _converted(entry[1], kind) != entry[1]):
        name = _converted(place, kind)
        if _key(name) in taken:
            path = PurePath(name)
            marks = itertools.chain([PurePath(place).suffix[1:]] if name != place else [], itertools.count(2))
            name = next(n for mark in marks if _key(n := str(path.with_stem(f"{path.stem}_{mark}"))) not in taken)
        taken.add(_key(name))
        names[source] = name
    return names

"""Give every source an output name of its own."""

import itertools
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from uncast.io.registry import FORMATS, RAW_SUFFIXES, VIDEO_SUFFIXES


def _key(name: str) -> str:
    """Equal for names that some file system takes to be the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _converted(place: str, kind: str) -> str:
    path = PurePath(place)
    suffix = path.suffix.lower()
    wanted = "" if suffix in VIDEO_SUFFIXES else kind or ("tiff" if suffix in RAW_SUFFIXES else "")
    if not wanted or suffix in FORMATS[wanted].suffixes:
        return place
    return str(path.with_suffix(FORMATS[wanted].suffixes[0]))


def _choices(name: str, place: str) -> Iterator[str]:
    """Names for the output of `place`, best first."""
    yield name
    path = PurePath(name)
    old_format = [PurePath(place).suffix[1:]] if name != place else []
    for mark in itertools.chain(old_format, itertools.count(2)):
        yield str(path.with_stem(f"{path.stem}_{mark}"))


def output_names(places: Mapping[str, str], kind: str = "") -> dict[str, str]:
    """For each source's place, the output's. `kind` is the format to convert photos to.

    A file that keeps its name has first claim to it. Then a.NEF becomes a_NEF.tif, and after that numbers are added.
    """
    taken: set[str] = set()
    names = {source: _converted(place, kind) for source, place in places.items()}
    for source in sorted(places, key=lambda source: names[source] != places[source]):
        names[source] = next(name for name in _choices(names[source], places[source]) if _key(name) not in taken)
        taken.add(_key(names[source]))
    return names

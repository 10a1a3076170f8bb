"""Where results go, and in what form."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from uncast.core import cache
from uncast.errors import UsageError
from uncast.io import atomic, check_quality
from uncast.io.registry import PHOTO_SUFFIXES, VIDEO_SUFFIXES, format_for, format_named
from uncast.shoot import ledger
from uncast.shoot.local import Local
from uncast.shoot.options import Writing
from uncast.shoot.places import Place, is_clip, locate, suffix, typed


@dataclass(frozen=True)
class Destination:
    path: str | Path
    """A path or a URL."""
    is_folder: bool = True
    kind: str = ""
    """The format to convert a folder's photos to. By default each keeps its own, and RAW becomes TIFF."""
    overwrite: bool = False
    protected: tuple[str | Path, ...] = ()
    """Inputs besides the sources, such as a reference photo, which must not be replaced either."""
    quality: int | None = None
    lock: bool = False
    """Whether a clip gets one light for each shot."""
    dry_run: bool = False

    def place_for(self, name: str) -> Place:
        return locate(self.path) / name if self.is_folder else locate(self.path)

    def ledger(self) -> ledger.Ledger:
        place = locate(self.path)
        if self.is_folder:
            return ledger.Ledger(place / ledger.FILE_NAME, place)
        file = cache.folder("outputs") / f"{atomic.tag(Path(place.name))}.jsonl"
        return ledger.Ledger(Local(str(file)), Local(Path(place.canonical()).absolute().anchor))


def choose(sources: Sequence[str], output: str, writing: Writing, absolute: bool = False) -> Destination:
    """What a user means by `output`: a folder that mirrors the sources, or the one result's own name."""
    check_quality(writing.quality)
    path = typed(output, absolute)
    place, kind = locate(path), format_named(writing.format) if writing.format else ""
    is_one_file = len(sources) == 1 and not locate(sources[0]).is_folder()
    is_file_name = suffix(path) in {*PHOTO_SUFFIXES, *VIDEO_SUFFIXES} or (is_one_file and bool(suffix(path)))
    is_folder = place.is_folder() or output.endswith(("/", "\\")) or not (is_file_name or place.version())
    if is_folder:
        if any(locate(source).identity() == place.identity() and place.is_folder() for source in sources):
            raise UsageError(f"{place}: is a source; originals are never overwritten, so choose another folder")
    elif not is_one_file:
        raise UsageError(f"{place}: names a file, but several sources need a folder")
    elif is_clip(sources[0]):
        if not is_clip(path):
            raise UsageError(f"{place}: a video's name must end in one of {', '.join(VIDEO_SUFFIXES)}")
    elif kind not in ("", format_for(PurePath(str(place)))):
        raise UsageError(f"{place}: is not a name for --format {writing.format}")
    kind = kind if is_folder else ""
    return Destination(path, is_folder, kind, writing.overwrite, quality=writing.quality, lock=writing.lock)

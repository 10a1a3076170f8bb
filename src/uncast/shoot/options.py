"""The options that are about a set of files, where an `Edit` is about one. This file loads no NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Editor = Literal["lightroom", "darktable", "rawtherapee"]
type Progress = Callable[[str, int, int], None]
"""Told what is happening, how much is done and the total."""


@dataclass(frozen=True)
class Together:
    consistent: bool = False
    """Group the photos into scenes, and give each scene one light. With --chart, a chart's frame sets its scene."""
    shared: bool = False
    """Find one light for all the photos."""
    edits: Path | None = None
    """Apply the edits that `uncast view` saved, from their file or its folder. Other photos take the options here."""


@dataclass(frozen=True)
class Reviewing:
    dry_run: bool = False
    """Say what would be done, and write nothing but a --report."""
    report: str | None = None
    """An .html file in which to show each photo before and after, by scene."""


@dataclass(frozen=True)
class Running:
    jobs: int | None = None
    """How many files to work on at once. By default, one a core."""
    cluster: str | None = None
    """The address of a Dask scheduler whose workers can reach the same paths or URLs."""


@dataclass(frozen=True)
class Writing:
    format: str | None = None
    """What to convert photos to, such as jpeg, png or tiff. By default each keeps its format, and RAW becomes TIFF."""
    quality: int | None = None
    """From 1 to 100, for lossy formats. By default a JPEG keeps its own."""
    lock: bool = False
    """For video, hold one light for each shot."""
    overwrite: bool = False
    """Replace files at the output that are not uncast's earlier results. Inputs are never replaced."""


@dataclass(frozen=True)
class Saving:
    save: str | None = None
    """A .json file in which to save the light of one photo, or with --shared of several."""
    map: str | None = None
    """Where to save the light as a picture: a new file for one photo, or a folder."""
    cube: str | None = None
    """Where to save the correction as a 3D LUT: a .cube file for one source or --shared, or a folder."""
    sidecar: Editor | None = None
    """Put each photo's balance in the sidecar that this editor reads. The edits already there are kept."""
    xmp: bool = False
    """Like --sidecar lightroom, but takes the mean of a map instead of refusing it."""

    @property
    def editor(self) -> Editor | None:
        return self.sidecar or ("lightroom" if self.xmp else None)


@dataclass(frozen=True)
class Listener:
    """Where a long piece of work reports to."""

    say: Callable[[str], None] = lambda message: None
    progress: Progress = lambda label, done, total: None

"""Datasets of finished photos: input and truth pairs, and photos taken to be balanced already."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

from uncast.core.illuminant import NEUTRAL
from uncast.datasets.folder import Folder
from uncast.datasets.sample import Sample
from uncast.errors import UncastError

PICTURE = r".*\.(jpe?g|png|tiff?|webp|avif|heic)"


def pairs(folder: Folder) -> Iterator[Sample]:
    """`input/NAME` goes with `truth/NAME`, in any format."""
    pictures = folder.matching(PICTURE)
    truths = {(path.parent.parent, path.stem): path for path in pictures if path.parent.name.lower() == "truth"}
    for path in pictures:
        if path.parent.name.lower() == "input":
            if (path.parent.parent, path.stem) not in truths:
                raise UncastError(f"{path}: there is no picture of that name in truth/")
            yield Sample(path, reference=truths[path.parent.parent, path.stem])


def balanced(folder: Folder) -> Iterator[Sample]:
    """Each photo is its own truth. Ten folds, by a hash of the name."""
    for path in folder.matching(PICTURE):
        yield Sample(path, NEUTRAL, reference=path, fold=str(zlib.crc32(bytes(path.relative_to(path.parent))) % 10 + 1))


def underwater(folder: Folder) -> Iterator[Sample]:
    return (replace(sample, underwater=True) for sample in balanced(folder))

"""Folders of finished photos without labels."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

from uncast.core.illuminant import NEUTRAL
from uncast.datasets.folder import Folder
from uncast.datasets.sample import Sample

PICTURE = r".*\.(jpe?g|png|tiff?|webp|avif|heic)"


def balanced(folder: Folder) -> Iterator[Sample]:
    """Each photo is its own truth. Ten folds, by a hash of the name."""
    for path in folder.matching(PICTURE):
        yield Sample(path, NEUTRAL, reference=path, fold=str(zlib.crc32(bytes(path.relative_to(path.parent))) % 10 + 1))


def underwater(folder: Folder) -> Iterator[Sample]:
    return (replace(sample, underwater=True) for sample in balanced(folder))

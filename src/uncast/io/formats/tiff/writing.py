"""Write the pages of a TIFF."""

import io
import struct
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from tifffile import COMPRESSION

from uncast.core.bands import cores
from uncast.core.image import Image, join_channels, split_channels
from uncast.io.containers import directories
from uncast.io.containers.directories import Directory
from uncast.io.containers.window import Window
from uncast.io.conversion import at_depth, times_alpha
from uncast.io.formats.tiff import details
from uncast.io.formats.tiff.page import ALPHA, DATA, PREMULTIPLIED, Native
from uncast.io.metadata import exif
from uncast.io.palettes import palette_for

_SPARE_TAG = 65000


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    pages = [_prepared(page) for page in (image, *image.frames)]
    described = [details.rewritten(native.directory, native.stored, page) for page, native in pages]
    order, note = described[0].order, described[0].pinned
    big = any(native.is_big for _, native in pages) or sum(page.pixels.nbytes for page, _ in pages) > 2**31
    with tifffile.TiffWriter(file, bigtiff=big, byteorder=order) as writer:
        for index, (page, native) in enumerate(pages):
            samples, options = _as_indices(page, native) or _as_samples(page, native, quality)
            if note and index == 0:  # Holds the maker note's old place free.
                room = note.offset + len(note.value)
                options["extratags"] = [(_SPARE_TAG, "B", room, bytes(room))]
            writer.write(samples, metadata=None, software=False, maxworkers=cores(), **options)
    _redescribe(file, [directory.in_order(order) for directory in described], big)
    return []


def _prepared(image: Image) -> tuple[Image, Native]:
    """A page from elsewhere is brought to the levels that TIFF implies."""
    if isinstance(image.metadata.native, Native):
        return image, image.metadata.native
    black, white = image.levels.black, image.levels.white
    if image.pixels.dtype.kind != "f":
        image = at_depth(image, 8 if white < 256 else 16)
    elif (black, white) != (0, 1):
        image = replace(image, pixels=(image.pixels - black) / (white - black), black=0, white=1)
    return image, Native()


def _as_indices(image: Image, native: Native) -> tuple[np.ndarray, dict[str, Any]] | None:
    """What to hand to tifffile, if the source's indices still serve."""
    if not native.palette or image.alpha is not None or native.data is not None:
        return None
    indices, old = native.palette
    if (palette := palette_for(indices, image.pixels, old)) is None:
        return None
    table = np.zeros((3, np.iinfo(indices.dtype).max + 1), np.uint16)
    table[:, : len(palette)] = palette.T.astype(np.uint16) * (257 if palette.dtype == np.uint8 else 1)
    return indices, native.options | {"photometric": "palette", "colormap": table}


def _as_samples(image: Image, native: Native, quality: int | None) -> tuple[np.ndarray, dict[str, Any]]:
    """What to hand to tifffile for one page."""
    extras = [] if image.alpha is None else [PREMULTIPLIED if native.is_premultiplied else ALPHA]
    if native.is_premultiplied and image.alpha is not None:
        colour = times_alpha(image.pixels[..., : 1 if image.is_grey else 3], image.alpha, image.levels.white, 1)
        image = replace(image, pixels=split_channels(colour)[0])
    samples, options = join_channels(image), dict(native.options)
    if native.data is not None:
        samples = np.dstack([samples, native.data])
        extras += [DATA] * native.data.shape[2]
    if native.bits == 1 and not native.palette:
        samples = samples.astype(bool)
    elif 0 < native.bits < samples.itemsize * 8 and not native.palette and samples.dtype.kind != "f":
        options = {"bitspersample": native.bits}  # tifffile packs odd depths only without compression.
    if options.get("compression") == COMPRESSION.JPEG:
        lossy = {"compressionargs": {"level": quality or 95}, "subsampling": (1, 1)}
        options |= {"compression": COMPRESSION.ADOBE_DEFLATE} if extras else lossy  # JPEG would spoil the alpha.
    if options.get("compression") == COMPRESSION.ADOBE_DEFLATE:
        options["compressionargs"] = {"level": 3}
    if "planarconfig" in options:
        samples = np.moveaxis(samples, -1, 0)
    elif samples.ndim == 3:
        options["planarconfig"] = "contig"
    return samples, options | {"photometric": "minisblack" if image.is_grey else "rgb", "extrasamples": extras or None}


def _redescribe(file: IO[bytes], described: list[Directory], big: bool) -> None:
    """Append a fuller directory for each page and link those in, since tifffile cannot write EXIF's."""
    data = Window(file)
    written = [directories.parse(data)]
    while len(written) < len(described):
        written.append(directories.parse(data, written[-1].following))
    pointer, note = struct.Struct(written[0].order + ("Q" if big else "I")), described[0].pinned
    link = pointer.size  # The header's.
    for layout, directory in zip(written, described, strict=True):
        needed = {code: tag for code, tag in layout.tags.items() if code in details.LAYOUT or code in exif.RESOLUTION}
        at = file.seek(0, io.SEEK_END)
        at += file.write(bytes(at % 2))
        block, next_link = directories.serialise(replace(directory, tags=needed | directory.tags), at, big, note)
        file.write(block)
        file.seek(link)
        file.write(pointer.pack(at))
        link = next_link
    if note:
        file.seek(note.offset)
        file.write(note.value)

"""Take the old cast out of the copies of a photo that its file holds.

Each new JPEG has the length in bytes of the old one, so that no offset in the file changes.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import imagecodecs
import numpy as np

from uncast.colour.curves import SRGB
from uncast.colour.tone_mapping import as_srgb
from uncast.core import resampling
from uncast.core.image import Image, upright
from uncast.io.containers import segments
from uncast.io.conversion import integer_samples

_COMPARED_AT = 48
"""The pixels on a side at which a picture is compared with the photo."""
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_GAIN_MAP_MARKS = (b"hdrgm:", b"HDRGainMap", b"urn:iso:std:iso:ts:21496")


def shrunk(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resized by averaging, without reading every row of a much larger picture. Integers keep their dtype."""
    step = max(1, min(pixels.shape[0] // height, pixels.shape[1] // width) // 3)
    small = resampling.resize(pixels[::step, ::step], height, width)
    return np.rint(small).astype(pixels.dtype) if pixels.dtype in (np.uint8, np.uint16) else small


def drawn(image: Image, width: int, height: int) -> np.ndarray:
    """8-bit RGB. As cameras do, it pads a photo of another shape with black."""
    pixels = _facing(image, width, height)
    rows, columns = _fitting(pixels, width, height)
    small = shrunk(pixels, columns.stop - columns.start, rows.stop - rows.start)
    canvas = np.zeros((height, width, 3), np.uint8)
    if image.space.is_hdr:
        canvas[rows, columns] = np.rint(SRGB.encode(as_srgb(image.levels.decode(small), image.space)) * 255)
    else:
        canvas[rows, columns] = integer_samples(replace(image, pixels=small, alpha=None, white=image.levels.white), 8)
    return canvas


def all_redrawn(block: bytes, image: Image) -> bytes:
    """With each JPEG in `block` drawn again from `image`. For places that hold only thumbnails and previews."""

    def redraw(old: bytes, frame: segments.Frame) -> bytes:
        return _encoded(drawn(image, frame.width, frame.height), len(old), (90, 75, 50, 25, 5))

    return _each_jpeg(block, image, redraw)


def copies_recoloured(block: bytes, image: Image) -> bytes:
    """With the colours of `image` given to each JPEG in `block` that shows the same scene.

    Such a copy keeps its own detail: it may be the sharp original of a portrait. Depth maps, gain maps and pictures
    of other things are left as they are.
    """

    def recolour(old: bytes, frame: segments.Frame) -> bytes:
        details = [segment for segment in segments.walk(old).segments if segment.is_metadata]
        if any(mark in segment.body for segment in details for mark in _GAIN_MAP_MARKS):
            return old
        pixels = imagecodecs.jpeg8_decode(old)
        if (weights := _colour_change(pixels, image)) is None:
            return old
        for rows in np.array_split(pixels, 1 + len(pixels) // 64):
            rows[...] = np.rint(rows + _terms(rows) @ weights).clip(0, 255)
        head = b"".join(bytes(segment) for segment in details if segment.marker != segments.APP14)
        return _encoded(pixels, len(old), (97, 95, 92, 90, 85, 80, 70, 50, 25, 5), all_redrawn(head, image))

    return _each_jpeg(block, image, recolour)


def _each_jpeg(block: bytes, image: Image, change: Callable[[bytes, segments.Frame], bytes]) -> bytes:
    """With each whole JPEG in colour changed."""
    if image.is_grey:
        return block
    parts, done = [], 0
    for start, end, frame in segments.embedded(block):
        most_pixels = min(max(1 << 23, image.pixels.size), segments.MOST_PIXELS_A_BYTE * (end - start))
        if (frame.depth, frame.channels) == (8, 3) and 0 < frame.pixels <= most_pixels:
            with suppress(imagecodecs.Jpeg8Error):
                parts += [block[done:start], change(block[start:end], frame)]
                done = end
    return b"".join([*parts, block[done:]])


def _encoded(pixels: np.ndarray, size: int, qualities: tuple[int, ...], head: bytes = b"") -> bytes:
    """The best JPEG that fits in `size` bytes, padded to it. `head` is segments to put first."""
    for quality in qualities:
        new = bytes(imagecodecs.jpeg8_encode(pixels, quality, optimize=quality != qualities[0]))
        if head:
            new = new[:2] + head + new[segments.JFIF_END :]
        if len(new) <= size:
            return new.ljust(size, b"\0")
    return bytes(size)


def _facing(image: Image, width: int, height: int) -> np.ndarray:
    """Most previews lie as the pixels are stored, but some are turned upright."""
    rows, columns = image.pixels.shape[:2]
    lies_across = (width - height) * (columns - rows) < 0
    return upright(image.pixels, image.metadata.orientation) if lies_across else image.pixels


def _fitting(pixels: np.ndarray, width: int, height: int) -> tuple[slice, slice]:
    """The middle of a frame, with the shape of `pixels`."""
    scale = min(height / pixels.shape[0], width / pixels.shape[1])
    rows, columns = (max(1, round(side * scale)) for side in pixels.shape[:2])
    top, left = (height - rows) // 2, (width - columns) // 2
    return slice(top, top + rows), slice(left, left + columns)


def _terms(colours: np.ndarray) -> np.ndarray:
    """What a change of colour is fitted to. With no constant among them, black stays black."""
    fractions = colours / np.float32(255)
    return np.concatenate([fractions, fractions**2, fractions**4], axis=-1)


def _colour_change(copy: np.ndarray, image: Image) -> np.ndarray | None:
    """The weights of `_terms` that take a copy's colours to the photo's. None if it is not a copy in colour."""
    height, width = copy.shape[:2]
    scale = min(1, 4 * _COMPARED_AT / max(height, width))
    photo = drawn(image, max(1, round(width * scale)), max(1, round(height * scale)))
    old, new = (shrunk(pixels, _COMPARED_AT, _COMPARED_AT).reshape(-1, 3).astype("f4") for pixels in (copy, photo))
    old_luma, new_luma = old @ _LUMA, new @ _LUMA
    is_colour = np.ptp(old, axis=1).mean() > 2
    is_same_scene = np.std(old_luma - new_luma) < 0.4 * np.std(new_luma) and abs(np.mean(old_luma - new_luma)) < 24
    if not (is_colour and is_same_scene):
        return None
    few = resampling.nearest(copy, 8 * _COMPARED_AT, 8 * _COMPARED_AT)
    terms = resampling.resize(_terms(few), _COMPARED_AT, _COMPARED_AT).reshape(len(old), -1)
    ridge = 1e-5 * len(terms) * np.eye(terms.shape[1])  # Colours that the photo lacks change little.
    return np.linalg.solve(terms.T @ terms + ridge, terms.T @ (new - old)).astype(np.float32)

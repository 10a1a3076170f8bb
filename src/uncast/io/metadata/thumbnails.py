"""Redraw the small copies of a photo that its metadata holds, so that none keeps the old cast."""

import re
import struct

import cv2
import imagecodecs
import numpy as np

from uncast.core.image import Image
from uncast.errors import UncastError
from uncast.io.containers import segments
from uncast.io.conversion import integer_samples


def shrunk(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resized by averaging, without reading every row of a much larger picture."""
    step = max(1, min(pixels.shape[0] // height, pixels.shape[1] // width) // 3)
    pixels = pixels[::step].take(np.arange(0, pixels.shape[1], step), axis=1) if step > 1 else pixels
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = pixels.astype(np.float32)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def redrawn(old: bytes, image: Image) -> bytes:
    """A JPEG of `image` with the size and the length in bytes of `old`, so that no offset in the file changes."""
    frame = segments.frame(segments.walk(old, header_only=True)[0])
    if frame.channels != 3 or not frame.width or not frame.height:
        return old
    height, width = image.pixels.shape[:2]
    scale = min(frame.height / height, frame.width / width)
    rows, columns = max(1, round(height * scale)), max(1, round(width * scale))
    small = Image(shrunk(image.pixels, columns, rows), black=image.black, white=image.levels.white)
    canvas = np.zeros((frame.height, frame.width, 3), np.uint8)  # Cameras, too, pad a thumbnail with black.
    top, left = (frame.height - rows) // 2, (frame.width - columns) // 2
    canvas[top : top + rows, left : left + columns] = integer_samples(small, 8)
    for quality in (90, 75, 50, 25, 5):
        new = imagecodecs.jpeg8_encode(canvas, quality, optimize=quality < 75)
        if len(new) <= len(old):
            return bytes(new).ljust(len(old), b"\0")
    return bytes(len(old))


def refreshed(block: bytes, image: Image) -> bytes:
    """`block` with each JPEG inside it redrawn."""
    if image.is_grey:
        return block
    parts, done, at = [], 0, 0
    while (start := block.find(segments.START, at)) >= 0:
        at = start + 1
        try:
            found, end = segments.walk(block, start)
            frame = segments.frame(found)
            if frame.depth == 8 and frame.width * frame.height < 1 << 23:
                parts += [block[done:start], redrawn(block[start:end], image)]
                done = at = end
        except UncastError, struct.error:
            continue  # Three bytes that only looked like the start of one.
    return b"".join([*parts, block[done:]])


def stripped(xmp: bytes) -> bytes:
    """XMP without its thumbnails, which are optional and are made again by the programs that want them."""
    return re.sub(rb"<(xmp|xap):Thumbnails>.*?</\1:Thumbnails>", b"", xmp, flags=re.DOTALL)

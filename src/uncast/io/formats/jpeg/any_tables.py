"""Compress through Pillow, which takes a camera's own tables and can code progressively."""

import io
import tempfile
from contextlib import suppress
from functools import partial

import numpy as np
import PIL.Image
from PIL.JpegImagePlugin import zigzag_index

from uncast.io.containers.segments import END


def encode(samples: np.ndarray, tables: tuple[tuple[int, ...], ...], subsampling: str, progressive: bool) -> bytes:
    """`samples` is contiguous 8-bit grey or RGB, and `tables` has one for each component, in zigzag order."""
    distinct = tables[:2] if tables[1:2] == tables[2:] else tables
    in_rows = [[table[index] for index in zigzag_index] for table in distinct]
    picture = _padded(samples) if samples.ndim == 3 else PIL.Image.fromarray(samples)
    save = partial(picture.save, format="JPEG", qtables=in_rows, subsampling=":".join(subsampling))
    # Pillow lets other threads run only while it writes to a descriptor, and then misses a write that a full disk
    # cuts short. So the end is checked, and memory serves where the folder for temporary files does not.
    with suppress(OSError), tempfile.TemporaryFile() as file:
        save(file, progressive=progressive)
        file.seek(0)
        if (data := file.read()).endswith(END):
            return data
    try:
        save(buffer := io.BytesIO(), progressive=progressive)
    except OSError:  # Pillow gives a progressive picture two bytes a pixel, which fine noise overflows.
        save(buffer := io.BytesIO())
    return buffer.getvalue()


def _padded(rgb: np.ndarray) -> PIL.Image.Image:
    """Pillow wants four bytes a pixel and ignores the last. Copying them as one word is five times its own speed."""
    height, width = rgb.shape[:2]
    words = np.empty(height * width, np.uint32)
    words[:-1] = np.ndarray(len(words) - 1, np.uint32, rgb, strides=3)  # Each runs into the next pixel's red.
    words[-1:].view(np.uint8)[:3] = rgb[-1, -1]
    return PIL.Image.frombuffer("RGBX", (width, height), words, "raw", "RGBX", 0, 1)

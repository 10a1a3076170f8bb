"""Compress a picture, or the frames of an animation, into chunks (W3C PNG, third edition, 11.3.6)."""

import itertools
import math
import struct
from fractions import Fraction

import imagecodecs
import numpy as np

from uncast.core.image import Image, Timing
from uncast.io.containers import chunks
from uncast.io.containers.chunks import Chunk
from uncast.io.conversion import depth, integer_samples
from uncast.io.formats import animation

_CONTROL = struct.Struct(">5I2H2x")
"""A frame's number, width, height, left, top and seconds. It is neither blended nor cleared."""
_LARGEST = 0xFFFF


def encode(image: Image) -> list[Chunk]:
    """From the header to the end, with no metadata."""
    if timing := image.metadata.timing:
        return [*_animated(image, timing), Chunk(b"IEND", b"")]
    return [*_still(integer_samples(image, depth(image))), Chunk(b"IEND", b"")]


def _still(samples: np.ndarray) -> list[Chunk]:
    """The header, and then the data."""
    fastest = {"strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.PAETH}
    found, _ = chunks.parse(bytes(imagecodecs.png_encode(samples, 2, **fastest)))
    return [chunk for chunk in found if chunk.kind in (b"IHDR", b"IDAT")]


def _animated(image: Image, timing: Timing) -> list[Chunk]:
    pictures, numbers = animation.frames(image), itertools.count()
    found = _still(next(pictures)) if timing.poster else []
    for (left, top, samples), duration in zip(animation.patches(pictures), timing.durations, strict=True):
        header, *data = _still(samples)
        height, width = samples.shape[:2]
        control = Chunk(b"fcTL", _CONTROL.pack(next(numbers), width, height, left, top, *_seconds(duration)))
        if found:
            found += [control, Chunk(b"fdAT", next(numbers).to_bytes(4) + b"".join(part.body for part in data))]
        else:
            found = [header, control, *data]
    found.insert(1, Chunk(b"acTL", struct.pack(">II", len(timing.durations), timing.loops)))
    return found


def _seconds(milliseconds: float) -> tuple[int, int]:
    """As a fraction of two 16-bit numbers."""
    seconds = Fraction(min(milliseconds / 1000, _LARGEST))
    return seconds.limit_denominator(_LARGEST // max(1, math.ceil(seconds))).as_integer_ratio()

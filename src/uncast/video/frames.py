"""A video frame's Y'CbCr planes to RGB and back, with the same matrix, range and depth both ways."""

import re
from functools import lru_cache

import av
import cv2
import numpy as np

from uncast.core.bands import Scratch
from uncast.core.image import Image, Metadata
from uncast.errors import UncastError
from uncast.io.metadata import profiles

_RED_AND_BLUE = {
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
"""Their weights in luma, by the matrix's number in ITU-T H.273."""
_PLANAR = re.compile(r"yuv[aj]?4[1-4][0-4]p(\d+le)?|gbra?p(\d+le)?")
_FULL_RANGE, _UNSPECIFIED = 2, 2


def planar(frame: av.VideoFrame) -> av.VideoFrame:
    """The frame with a plane for each channel, as nearly all codecs give it anyway."""
    if _PLANAR.fullmatch(frame.format.name):
        return frame
    layout = frame.format
    deep = "16le" if layout.components[0].bits > 8 else ""
    return frame.reformat(format=("gbrp" if layout.is_rgb or layout.has_palette else "yuv444p") + deep)


def _planes(frame: av.VideoFrame) -> list[np.ndarray]:
    dtype = np.uint8 if frame.format.components[0].bits <= 8 else np.uint16
    return [np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes]


def _to_rgb(frame: av.VideoFrame) -> tuple[np.ndarray, np.ndarray]:
    # Players take untagged video to be BT.709 if it is HD, and BT.601 if not.
    matrix = frame.colorspace if frame.colorspace not in (0, _UNSPECIFIED) else 1 if frame.height > 576 else 6
    is_full = frame.color_range == _FULL_RANGE or frame.format.name.startswith("yuvj")
    return _matrices(0 if frame.format.is_rgb else matrix, is_full, frame.format.components[0].bits)


@lru_cache
def _matrices(matrix: int, is_full: bool, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Affine maps from the planes' values to RGB that fills its dtype, and back."""
    top, step = 2**bits - 1, 2 ** (bits - 8)
    if matrix == 0:
        encode, offset = np.eye(3)[[1, 2, 0]] * top, np.zeros(3)
    elif matrix in _RED_AND_BLUE:
        red, blue = _RED_AND_BLUE[matrix]
        luma = np.array([red, 1 - red - blue, blue])
        encode = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
        encode *= top if is_full else np.array([[219], [224], [224]]) * step
        offset = np.array([0 if is_full else 16, 128, 128]) * step
    else:
        raise UncastError(f"colour matrix {matrix} is not supported")
    whole = np.vstack([np.column_stack([encode / (255 if bits == 8 else 65535), offset]), [0, 0, 0, 1]])
    return np.linalg.inv(whole)[:3], whole[:3]


def display_matrix(frame: av.VideoFrame) -> list[int] | None:
    stored = frame.side_data.get("DISPLAYMATRIX")
    return None if stored is None else np.frombuffer(stored, np.int32).tolist()


def _orientation(frame: av.VideoFrame) -> int:
    return (1, 8, 3, 6)[round(frame.rotation / 90) % 4]


class Converter:
    """Converts one stream's `planar` frames. Its buffers are reused: each result lasts until the next call."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        self._output: av.VideoFrame | None = None

    def _buffers(self, frame: av.VideoFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Three full-size planes, the same interleaved, and RGB."""
        dtype, shape = _planes(frame)[0].dtype.type, (frame.height, frame.width)
        planes = self._scratch("planes", (3, *shape), dtype)
        interleaved, rgb = self._scratch("interleaved", (2, *shape, 3), dtype)
        return planes, interleaved, rgb

    def to_image(self, frame: av.VideoFrame) -> Image:
        colour = profiles.from_code_points(frame.color_primaries, frame.color_trc)
        planes, interleaved, rgb = self._buffers(frame)
        full = [
            _fitted(plane, buffer, cv2.INTER_NEAREST) for plane, buffer in zip(_planes(frame), planes, strict=False)
        ]
        cv2.transform(cv2.merge(full, interleaved), _to_rgb(frame)[0], rgb)
        return Image(rgb, metadata=Metadata(orientation=_orientation(frame)), **colour)

    def with_pixels(self, frame: av.VideoFrame, pixels: np.ndarray) -> av.VideoFrame:
        """A frame like `frame` that shows `pixels`. Alpha is copied."""
        layout, new = (frame.width, frame.height, frame.format.name), self._output
        if new is None or (new.width, new.height, new.format.name) != layout:
            new = self._output = av.VideoFrame(*layout)
        new.make_writable()  # A copy, if the encoder still holds the last one.
        planes, interleaved, _ = self._buffers(frame)
        cv2.split(cv2.transform(pixels, _to_rgb(frame)[1], interleaved), list(planes))
        for target, source in zip(_planes(new), [*planes, *_planes(frame)[3:]], strict=True):
            target[...] = _fitted(source, target, cv2.INTER_AREA)
        for name in ("pts", "time_base", "duration", "colorspace", "color_range", "color_primaries", "color_trc"):
            if (value := getattr(frame, name)) is not None:
                setattr(new, name, value)
        return new


def _fitted(plane: np.ndarray, buffer: np.ndarray, sampling: int) -> np.ndarray:
    """`plane` at the size of `buffer`, which is used if it has to be resized."""
    return (
        plane if plane.shape == buffer.shape else cv2.resize(plane, buffer.shape[::-1], buffer, interpolation=sampling)
    )

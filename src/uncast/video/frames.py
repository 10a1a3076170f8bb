"""A video frame as an `Image`, and a change to that image put back into the frame."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from uncast.colour.camera import Rows
from uncast.core.edit import Edit
from uncast.core.image import Image, Metadata
from uncast.errors import UncastError
from uncast.io.metadata import profiles
from uncast.video import planes
from uncast.video.codecs import has_alpha

_RGB, _BT709, _UNSPECIFIED, _BT601 = 0, 1, 2, 6
_RED_AND_BLUE = {
    _BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),  # FCC
    5: (0.299, 0.114),  # BT.470
    _BT601: (0.299, 0.114),
    7: (0.212, 0.087),  # SMPTE 240M
    9: (0.2627, 0.0593),  # BT.2020
}
"""Their weights in luma, by the matrix's number in ITU-T H.273."""
_FULL_RANGE = 2
_PLANAR = re.compile(r"yuv[aj]?4[1-4][0-4]p(\d+le)?|gbra?p(\d+le)?")
_TALLEST_SD = 576


class Picture:
    """A frame, and its colours as RGB that fills uint8 or uint16.

    With `by_blocks`, a large 4:2:0 frame is seen at the resolution of its chroma, which is a quarter of the work. Each
    2x2 block then changes as its mean does, which differs at sharp edges by less than lossy encoding does. Blocks have
    16 bits: rounding them to 8 would add a noise that the encoder is slow to describe.
    """

    def __init__(self, frame: Any, orientation: int = 1, by_blocks: bool = False) -> None:
        self._original = frame
        self._frame = frame = _planar(frame)
        self._bits = frame.format.components[0].bits
        across, down = 4 // frame.format.chroma_width(4), 4 // frame.format.chroma_height(4)
        self._by_blocks = by_blocks and across == down == 2 and _suits_blocks(frame)
        dtype = np.uint8 if self._bits == 8 and not self._by_blocks else np.uint16
        white = np.iinfo(dtype).max
        is_full = frame.color_range == _FULL_RANGE or frame.format.name.startswith("yuvj")
        decoding, self._encoding = _matrices(_matrix_number(frame), is_full, self._bits, white)
        self._sampling = _row_pairs(frame.height, down, frame.interlaced_frame), tuple(range(across))
        self._spare = np.empty((2, frame.width + across), np.float32)
        if self._by_blocks:
            rgb = np.empty((frame.height // 2, frame.width // 2, 3), dtype)
            planes.blocks_to_rgb(self._planes(), decoding, white, _rows(rgb))
        else:
            rgb = np.empty((frame.height, frame.width, 3), dtype)
            planes.to_rgb(self._planes(), decoding, white, _rows(rgb), *self._sampling, self._spare)
        self.image = Image(
            rgb[..., 1] if self._original.format.name.startswith(("gray", "ya", "mono")) else rgb,
            metadata=Metadata(orientation=orientation),
            **profiles.from_code_points(frame.color_primaries, frame.color_trc),
        )

    def showing(self, corrected: Image) -> Any:
        """The frame, changed as `corrected` differs from `image`. It keeps its alpha, fields, captions and times.

        Adding the change, rather than converting back, keeps the values that lie beyond RGB's range, and loses nothing
        to rounding or to the resampling of chroma.
        """
        if self.image.is_grey:
            return self._original
        self._frame.make_writable()  # A copy, if the decoder still predicts from it.
        top, before, after = 2**self._bits - 1, _rows(self.image.pixels), _rows(np.ascontiguousarray(corrected.pixels))
        if self._by_blocks:
            planes.add_change_to_blocks(self._planes(), self._encoding, top, before, after, self._spare)
        else:
            planes.add_change(self._planes(), self._encoding, top, before, after, *self._sampling, self._spare)
        return self._frame

    def _planes(self) -> tuple[np.ndarray, ...]:
        dtype = np.uint8 if self._bits == 8 else np.uint16
        return tuple(np.frombuffer(plane, dtype).reshape(plane.height, -1) for plane in self._frame.planes[:3])


def allows_blocks(edit: Edit) -> bool:
    """Whether no option refers to a frame's own pixels or codes."""
    return not (edit.region or edit.chart) and edit.mask is None and edit.black is None and edit.white is None


def _suits_blocks(frame: Any) -> bool:
    is_even = frame.width % 2 == frame.height % 2 == 0
    return is_even and min(frame.width, frame.height) > _TALLEST_SD and not frame.interlaced_frame


@lru_cache(8)
def _row_pairs(height: int, down: int, is_interlaced: bool) -> np.ndarray:
    """Each row with its row of chroma, in the order of those. Each field of a frame has chroma rows of its own."""
    rows = np.arange(height)
    chroma_rows = rows // (2 * down) * 2 + rows % 2 if is_interlaced else rows // down
    pairs = np.column_stack([rows, chroma_rows.clip(max=(height - 1) // down)])
    return pairs[pairs[:, 1].argsort(kind="stable")]


def _rows(pixels: np.ndarray) -> np.ndarray:
    return pixels.reshape(len(pixels), -1)


def _planar(frame: Any) -> Any:
    """The frame with a plane for each channel, as nearly all codecs give it anyway."""
    layout = frame.format
    if _PLANAR.fullmatch(layout.name):
        return frame
    alpha = "a" if has_alpha(layout) or layout.has_palette else ""
    chroma = "444" if layout.chroma_width(2) == 2 else "422" if layout.chroma_height(2) == 2 else "420"
    name = f"gbr{alpha}p" if layout.is_rgb or layout.has_palette else f"yuv{alpha}{chroma}p"
    return frame.reformat(format=name + ("16le" if layout.components[0].bits > 8 else ""))


def _matrix_number(frame: Any) -> int:
    if frame.format.is_rgb:
        return _RGB
    if frame.colorspace in (_RGB, _UNSPECIFIED):  # As players take untagged video.
        return _BT709 if frame.height > _TALLEST_SD else _BT601
    return frame.colorspace


@lru_cache
def _matrices(number: int, is_full: bool, bits: int, white: int) -> tuple[Rows, Rows]:
    """The affine maps from the planes' values to RGB that runs up to `white`, and from a change in RGB back."""
    top, step = 2**bits - 1, 2 ** (bits - 8)
    if number == _RGB:
        encode, offset = np.eye(3)[[1, 2, 0]] * top, np.zeros(3)
    elif number in _RED_AND_BLUE:
        red, blue = _RED_AND_BLUE[number]
        luma = np.array([red, 1 - red - blue, blue])
        encode = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
        encode *= top if is_full else np.array([[219], [224], [224]]) * step
        offset = np.array([0 if is_full else 16, 128, 128]) * step
    else:
        raise UncastError(f"colour matrix {number} is not supported")
    encode = encode / white
    decode = np.linalg.inv(encode)
    return _affine(decode, -decode @ offset), _affine(encode, np.zeros(3))


def _affine(matrix: np.ndarray, offset: np.ndarray) -> Rows:
    return tuple(map(tuple, np.column_stack([matrix, offset]).astype(np.float32)))

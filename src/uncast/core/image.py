"""Full-size pixels, with all that is needed to interpret them and to write them back."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from uncast.colour.camera import Camera
from uncast.colour.curves import LINEAR, Curve
from uncast.colour.encoding import Encoding
from uncast.colour.spaces import ColourSpace
from uncast.core.levels import Levels
from uncast.core.spec import unknown
from uncast.errors import UncastError, UsageError


@dataclass(frozen=True)
class Timing:
    """How an animation plays."""

    durations: tuple[float, ...]
    """Of each frame, in milliseconds."""
    loops: int
    poster: bool
    """Whether the first picture is a still that stands in for the animation."""


@dataclass(frozen=True)
class Metadata:
    """What a file holds besides its pixels."""

    format: str = ""
    orientation: int = 1
    """How to turn the pixels for display, as EXIF numbers it."""
    exif: bytes = b""
    """A TIFF structure, without JPEG's `Exif` prefix."""
    icc: bytes = b""
    xmp: bytes = b""
    iptc: bytes = b""
    native: Any = None
    """What only a writer of the same format can use."""
    bound: tuple[str, ...] = ()
    """The names of things in `native` that another format cannot hold."""
    lost: tuple[str, ...] = ()
    """The names of things in the file that no writer can put back."""
    timing: Timing | None = None
    is_separate: bool = False
    """Whether a page is a picture in its own right, rather than another view or moment of the one before."""
    dpi: tuple[float, float] | None = None
    """Pixels per inch, across and down."""
    light_levels: tuple[float, float] | None = None
    """MaxCLL and MaxFALL, in cd/m²."""
    mastering: bytes = b""
    """The display that HDR was graded on (SMPTE ST 2086), as in HEIF's mdcv box."""


@dataclass(frozen=True, eq=False)
class Image:
    """`pixels` is (H, W, 3) in its own dtype, in the order stored; `metadata.orientation` says how to show it."""

    pixels: np.ndarray = field(repr=False)
    encoding: Encoding = "srgb"
    black: float = 0.0
    white: float | None = None
    """The code of full scale: by default 1 for floats and the largest value for integers.

    Values above a stated white are clipped. Linear floats that state none may go above 1, up to `space.peak`.
    """
    alpha: np.ndarray | None = field(default=None, repr=False)
    """(H, W), not premultiplied."""
    curve: Curve | None = field(default=None, repr=False)
    """By default sRGB's for `srgb`, and none for the others."""
    matrix: np.ndarray | None = field(default=None, repr=False)
    """From this image's linear RGB to linear sRGB, where it is not sRGB already."""
    as_shot: np.ndarray | None = field(default=None, repr=False)
    """The light that the camera recorded, in sensor RGB."""
    metadata: Metadata = field(default=Metadata(), repr=False)
    frames: tuple[Image, ...] = field(default=(), repr=False)
    """The file's further pages or frames."""
    camera: Camera | None = field(default=None, repr=False)
    """For a camera RAW: its colours under each light, and how it is rendered."""
    one_channel: bool = field(default=False, repr=False)
    """Whether the source is greyscale. `pixels` given as (H, W) set this, and are shown three times."""

    def __post_init__(self) -> None:
        if self.encoding not in get_args(Encoding):
            raise unknown("encoding", str(self.encoding), get_args(Encoding))
        if self.pixels.ndim == 2:
            object.__setattr__(self, "pixels", grey_as_rgb(self.pixels))
            object.__setattr__(self, "one_channel", True)
        if self.pixels.ndim != 3 or self.pixels.shape[2] != 3 or not self.pixels.size:
            raise UncastError(f"expected pixels of shape (height, width, 3), not {self.pixels.shape}")
        if self.pixels.dtype.kind not in "uif":
            raise UncastError(f"pixels must be integers or floats, not {self.pixels.dtype}")
        kind, size = self.pixels.dtype.kind, self.pixels.dtype.itemsize
        has_usual_range = kind == "f" or (kind == "u" and size <= 2)
        if self.white is None and not has_usual_range:
            raise UsageError(f"{self.pixels.dtype} pixels have no usual range: state it with white=")
        top = np.inf if kind == "f" else np.iinfo(self.pixels.dtype).max
        if not (math.isfinite(self._white) and 0 <= self.black < self._white <= top):
            raise UsageError(f"black {self.black:g} and white {self._white:g} do not fit {self.pixels.dtype}")

    @cached_property
    def _white(self) -> float:
        if self.white is not None:
            return float(self.white)
        return 1.0 if self.pixels.dtype.kind == "f" else float(np.iinfo(self.pixels.dtype).max)

    @cached_property
    def space(self) -> ColourSpace:
        space = ColourSpace.of(self.encoding, self.curve, self.matrix)
        is_linear_float = self.encoding == "linear" and space.curve == LINEAR and self.pixels.dtype.kind == "f"
        if is_linear_float and self.white is None:
            return replace(space, peak=max(1.0, (_brightest(self.pixels) - self.black) / (1 - self.black)))
        return replace(space, camera=self.camera, as_shot=self.as_shot)

    @property
    def levels(self) -> Levels:
        curve = self.space.curve
        return Levels(float(self.black), self._white, curve, self.space.peak if curve == LINEAR else 1.0)

    @property
    def to_srgb(self) -> np.ndarray | None:
        """`matrix`, with its default filled in. None for a sensor whose colours are unknown."""
        return self.space.to_srgb

    @cached_property
    def is_grey(self) -> bool:
        """Whether the source had one channel, and nothing has given it colour since."""
        if not self.one_channel:
            return False
        red, green, blue = np.moveaxis(self.pixels, 2, 0)
        is_view = self.pixels.strides[2] == 0  # A shortcut: the three are then the same memory.
        return is_view or (np.array_equal(red, green, equal_nan=True) and np.array_equal(red, blue, equal_nan=True))

    def has_same_pixels(self, other: Image) -> bool:
        """In every frame. A few rows are compared first, since most images that differ do so everywhere."""
        pairs = list(zip((self, *self.frames), (other, *other.frames), strict=True))
        return all(np.array_equal(a.pixels[::step], b.pixels[::step]) for step in (97, 1) for a, b in pairs)


def _brightest(pixels: np.ndarray) -> float:
    """The largest finite value, and no more than float32 can still multiply."""
    largest = pixels.max()
    if not np.isfinite(largest):
        largest = pixels.max(initial=0, where=np.isfinite(pixels))
    return min(float(largest), 1e30)


def grey_as_rgb(grey: np.ndarray) -> np.ndarray:
    return np.broadcast_to(grey[..., None], (*grey.shape, 3))


def split_channels(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The RGB and alpha of grey, grey and alpha, RGB or RGBA samples."""
    samples = samples[..., None] if samples.ndim == 2 else samples
    if samples.ndim != 3 or not 1 <= samples.shape[2] <= 4:
        raise UncastError(f"expected pixels of shape (height, width, 3), not {samples.shape}")
    count = samples.shape[2]
    colour = samples[..., :3] if count >= 3 else grey_as_rgb(samples[..., 0])
    alpha = samples[..., -1] if count in (2, 4) else None
    return colour, alpha


def join_channels(image: Image) -> np.ndarray:
    """The inverse of `split_channels`."""
    colour = image.pixels[..., 0] if image.is_grey else image.pixels
    return colour if image.alpha is None else np.dstack([colour, image.alpha])


def upright(array: np.ndarray, orientation: int) -> np.ndarray:
    """A view of stored pixels as they are shown."""
    if orientation in (5, 6, 7, 8):
        array = array.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        array = array[::-1]
    if orientation in (2, 3, 6, 7):
        array = array[:, ::-1]
    return array


def as_stored(array: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`."""
    return upright(array, {6: 8, 8: 6}.get(orientation, orientation))

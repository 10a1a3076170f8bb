"""From a sensor's samples to upright linear RGB, with black at 0 and the clipping level at 65535."""

from typing import Any

import numpy as np
import rawpy

from uncast.core.bands import for_bands
from uncast.core.image import as_stored, upright
from uncast.io.formats.raw import bayer, opcodes
from uncast.io.formats.raw.dng import Code, Dng
from uncast.io.formats.raw.opcodes import FULL

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
"""EXIF's number for each of LibRaw's."""


def orientation(raw: Any) -> int:
    return _ORIENTATION_OF_FLIP[raw.sizes.flip % 8]


def demosaiced(raw: Any, dng: Dng | None, white: int, light: np.ndarray, is_final: bool) -> np.ndarray:
    """(H, W, 3), or (H, W, 1) for a monochrome sensor. `light` is roughly the scene's; it is still in the result.

    `is_final` says that the unpacked samples need nothing more from LibRaw than their levels.
    """
    sizes, turn, blacks = raw.sizes, orientation(raw), np.array(raw.black_level_per_channel)
    if dng:
        opcodes.apply(dng.sensor.value(Code.OPCODE_LIST_1), np.atleast_3d(raw.raw_image))
    if dng and opcodes.changes_values(block := dng.sensor.value(Code.OPCODE_LIST_2)):
        _normalise(raw, white)
        opcodes.apply(block, np.atleast_3d(raw.raw_image)[dng.active_area])
        blacks, white = np.zeros(4, int), FULL
    pixels = _from_bayer(raw, blacks, white, light) if is_final else None
    stored = as_stored(_from_any(raw, blacks, white, light) if pixels is None else pixels, turn)
    if dng:
        opcodes.apply(dng.sensor.value(Code.OPCODE_LIST_3), stored)
    return upright(_cropped(stored, sizes, dng), turn)


def _from_bayer(raw: Any, blacks: np.ndarray, white: int, light: np.ndarray) -> np.ndarray | None:
    """None for any other kind of sensor."""
    sizes, mosaic, turn = raw.sizes, raw.raw_image_visible, orientation(raw)
    is_plain = mosaic.shape == (sizes.height, sizes.width) and sizes.pixel_aspect == 1 and raw.num_colors == 3
    if not is_plain or raw.raw_pattern.shape != (2, 2):
        return None
    indices = np.roll(raw.raw_pattern, (sizes.top_margin, sizes.left_margin), (0, 1))
    colours = np.array(["RGB".find(letter) for letter in raw.color_desc.decode().ljust(4)])[indices]
    if not bayer.is_bayer(colours):
        return None
    pixels = np.empty((*upright(mosaic, turn).shape, 3), np.uint16)
    bayer.interpolate(mosaic, colours, blacks[indices], white, light, as_stored(pixels, turn))
    return pixels


def _from_any(raw: Any, blacks: np.ndarray, white: int, light: np.ndarray) -> np.ndarray:
    """By LibRaw. It too leaves far fewer fringes in a mosaic that is balanced meanwhile."""
    is_mosaic = raw.raw_type == rawpy.RawType.Flat and raw.num_colors == 3
    gains = light.min() / light if is_mosaic else np.ones(3)
    was_normalised = blacks.tolist() != raw.black_level_per_channel
    pixels = raw.postprocess(
        demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG,  # For X-Trans this means Markesteijn's, in one pass.
        user_wb=[*gains, gains[1]],
        highlight_mode=rawpy.HighlightMode.Ignore,
        user_black=0 if was_normalised else None,
        user_cblack=[0] * 4 if was_normalised else None,
        user_sat=white - int(blacks.max()),  # LibRaw has taken the black level off by then.
        adjust_maximum_thr=0,  # Or the brightest pixel would set the exposure.
        output_color=rawpy.ColorSpace.raw,
        gamma=(1, 1),
        no_auto_bright=True,
        output_bps=16,
    )
    if is_mosaic:
        _scale(pixels, 1 / gains)
    return pixels


def _normalise(raw: Any, white: int) -> None:
    """Stretch the samples from black and white to the whole 16 bits, in place."""
    samples, blacks = raw.raw_image, np.array(raw.black_level_per_channel, np.float32)
    colours = raw.raw_colors if samples.ndim == 2 else None

    def work(rows: slice) -> None:
        black = blacks[: samples.shape[2]] if colours is None else blacks.take(colours[rows], mode="clip")
        samples[rows] = np.rint((samples[rows] - black) * (FULL / (white - black))).clip(0, FULL)

    for_bands(work, *samples.shape[:2])


def _scale(pixels: np.ndarray, gains: np.ndarray) -> None:
    """In place. Whole rows are multiplied at once, which is several times faster than pixel by pixel."""
    height, width = pixels.shape[:2]
    lines, line_gains = pixels.reshape(height, -1), np.tile(gains.astype(np.float32), width)

    def work(rows: slice) -> None:
        scaled = lines[rows] * line_gains
        scaled += line_gains / 2  # LibRaw rounded down, and so does the assignment below.
        lines[rows] = np.minimum(scaled, np.float32(FULL), out=scaled)

    for_bands(work, height, width)


def _cropped(stored: np.ndarray, sizes: Any, dng: Dng | None) -> np.ndarray:
    """Without the margin that is there only for demosaicing, as the camera's own JPEG is."""
    stated = sizes.crop_top_margin, sizes.crop_left_margin, sizes.crop_height, sizes.crop_width
    top, left, height, width = (dng and dng.default_crop) or stated
    if not dng and top == left == 0:  # Some cameras give only a size.
        top, left = (sizes.height - height) // 2, (sizes.width - width) // 2
    else:
        top, left = max(0, top - sizes.top_margin), max(0, left - sizes.left_margin)
    cropped = stored[max(0, top) :, max(0, left) :][:height, :width]
    is_plausible = cropped.size > (0 if dng else stored.size / 3) and min(height, width) > 0
    was_reshaped = stored.shape[:2] != (sizes.height, sizes.width)  # Diagonal mosaics, and pixels that are not square.
    return cropped if is_plausible and not was_reshaped else stored

"""Pillow images, and the formats that Pillow codes for us."""

import io
from typing import Any

import numpy as np
import PIL.Image

from uncast.core.image import Image, Metadata, Timing, join_channels
from uncast.errors import UncastError
from uncast.io.containers import directories
from uncast.io.formats.assembly import from_samples
from uncast.io.limits import check_size
from uncast.io.metadata import exif
from uncast.io.palettes import palette_for


def samples_of(picture: PIL.Image.Image) -> np.ndarray:
    """Grey or RGB, with any alpha."""
    if picture.mode in ("CMYK", "LAB", "HSV", "YCbCr"):
        raise UncastError(f"{picture.mode} is not supported; convert it to RGB first")
    if picture.mode in ("P", "PA", "RGBa", "RGBX"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    elif picture.mode in ("L", "RGB") and picture.has_transparency_data:  # One colour stands for it.
        picture = picture.convert(f"{picture.mode}A")
    return np.asarray(picture.convert("L") if picture.mode == "1" else picture)


def metadata_of(picture: PIL.Image.Image) -> Metadata:
    picture.load()  # A PNG's EXIF may come after its pixels.
    tiff, packet = picture.info.get("exif", b"").removeprefix(exif.PREFIX), picture.info.get("xmp", b"")
    packet = packet.encode() if isinstance(packet, str) else packet
    return Metadata("", exif.orientation(directories.parse(tiff)), tiff, picture.info.get("icc_profile") or b"", packet)


def from_pillow(picture: PIL.Image.Image) -> Image:
    samples, metadata = samples_of(picture), metadata_of(picture)
    colour = exif.colour(metadata.icc, directories.parse(metadata.exif))
    return from_samples(samples, metadata, white=65535 if picture.mode == "I" else None, **colour)


def like(original: PIL.Image.Image, image: Image) -> PIL.Image.Image:
    """`image` as a Pillow image with the mode and information of `original`."""
    if image.is_grey:
        return original.copy()
    picture = PIL.Image.fromarray(join_channels(image))
    if original.mode == "P":
        old = np.array(original.getpalette("RGBA"), np.uint8).reshape(-1, 4)
        if (palette := palette_for(np.asarray(original), image.pixels, old[:, :3])) is not None:
            picture, mode = original.copy(), original.palette.mode if original.palette else "RGB"
            picture.putpalette(np.column_stack([palette, old[:, 3]])[:, : len(mode)].tobytes(), mode)
            return picture
    elif original.mode not in ("PA", "RGB"):
        picture = picture.convert(original.mode)
    picture.info = {key: value for key, value in original.info.items() if key != "transparency"}
    return picture


def decode(picture: Any, plays: int) -> tuple[list[np.ndarray], Timing]:
    """The samples of each frame, and how they play.

    `picture` comes from a plugin's own class, since `PIL.Image.open` has a process-wide size limit below ours.
    """
    check_size(picture.width, picture.height, picture.n_frames)
    frames, durations = [], []
    for index in range(picture.n_frames):
        picture.seek(index)
        frames.append(samples_of(picture))
        durations.append(picture.info.get("duration", 0))
    poster = bool(picture.info.get("default_image"))
    return frames, Timing(tuple(durations[1:] if poster else durations), plays, poster)


def encode(samples: np.ndarray, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(samples).save(buffer, kind, **options)
    return buffer.getvalue()

"""Pillow images, and the animations that Pillow codes for us."""

import io
from typing import Any

import numpy as np
import PIL.Image

from uncast.core.image import Image, Metadata, Timing, join_channels
from uncast.errors import UncastError
from uncast.io.containers import directories
from uncast.io.conversion import integer_samples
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
    elif original.mode != "PA" and picture.mode != original.mode:
        picture = picture.convert(original.mode)
    picture.info = {key: value for key, value in original.info.items() if key != "transparency"}
    return picture


def decode(picture: Any, plays: int) -> tuple[list[np.ndarray], Timing | None]:
    """The samples of each frame, and how they play if there are several.

    `picture` comes from a plugin's own class, since `PIL.Image.open` has a process-wide size limit below ours.
    """
    check_size(picture.width, picture.height, picture.n_frames)
    frames, durations = [], []
    for index in range(picture.n_frames):
        picture.seek(index)
        frames.append(samples_of(picture))
        durations.append(picture.info.get("duration", 0))
    poster = bool(picture.info.get("default_image"))
    return frames, Timing(tuple(durations[1:] if poster else durations), plays, poster) if len(frames) > 1 else None


def encode(image: Image, kind: str, **options: Any) -> bytes:
    """With its frames if it is an animation. A poster is a frame of the file only in PNG."""
    pictures = [PIL.Image.fromarray(integer_samples(frame, 8)) for frame in (image, *image.frames)]
    if timing := image.metadata.timing:
        pictures = pictures[1:] if timing.poster and kind != "PNG" else pictures
        if len({picture.mode for picture in pictures}) > 1:
            pictures = [picture.convert("RGBA") for picture in pictures]
        durations = list(timing.durations) if kind == "PNG" else [round(each) for each in timing.durations]
        played = {"duration": durations, "loop": timing.loops, "default_image": timing.poster}
        options = {"save_all": True, "append_images": pictures[1:], **played, **options}
    buffer = io.BytesIO()
    pictures[0].save(buffer, kind, **{name: value for name, value in options.items() if value is not None})
    return buffer.getvalue()

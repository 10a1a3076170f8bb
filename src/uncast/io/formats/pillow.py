"""Pillow images, and the files that Pillow codes for us: WebP, and animated PNG and AVIF."""

import importlib
import io
from dataclasses import replace
from typing import IO, Any

import numpy as np
import PIL.Image

from uncast.core.image import Image, Metadata, Timing, join_channels, split_channels, upright
from uncast.errors import UncastError
from uncast.io.containers import directories
from uncast.io.conversion import at_depth, palette_for, to_pillow
from uncast.io.limits import check_size
from uncast.io.metadata import exif, profiles, thumbnails

QUALITY = 92
_PLUGINS = {"webp": "WebP", "png": "Png", "avif": "Avif"}


def from_pillow(picture: PIL.Image.Image, colour: dict[str, Any] | None = None) -> Image:
    if picture.mode in ("CMYK", "LAB", "HSV", "YCbCr"):
        raise UncastError(f"{picture.mode} is not supported; convert it to RGB first")
    picture.load()
    info = picture.info
    if picture.mode in ("P", "PA", "RGBa", "RGBX"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    samples = np.asarray(picture.convert("L") if picture.mode == "1" else picture)
    tiff, icc, xmp = (
        info.get("exif", b"").removeprefix(exif.PREFIX),
        info.get("icc_profile") or b"",
        info.get("xmp", b""),
    )
    first = directories.parse(tiff)
    pixels, alpha = split_channels(samples)
    metadata = Metadata("", exif.orientation(first), tiff, icc, xmp.encode() if isinstance(xmp, str) else xmp)
    levels: dict[str, Any] = {"white": 65535} if picture.mode == "I" else {}
    return Image(
        pixels, alpha=alpha, metadata=metadata, **levels, **exif.colour(icc, first) if colour is None else colour
    )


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


def read(file: IO[bytes], kind: str = "webp", colour: dict[str, Any] | None = None) -> Image:
    plugin = importlib.import_module(f"PIL.{_PLUGINS[kind]}ImagePlugin")
    data = file.read()
    # The plugin's own class, since `open` has a process-wide size limit that is below ours.
    with getattr(plugin, f"{_PLUGINS[kind]}ImageFile")(io.BytesIO(data)) as picture:
        check_size(picture.width, picture.height, picture.n_frames)
        frames, durations = [], []
        for index in range(picture.n_frames):
            picture.seek(index)
            frames.append(from_pillow(picture, colour))
            durations.append(picture.info.get("duration", 0))
        poster = bool(picture.info.get("default_image"))
        timing = Timing(tuple(durations[poster:]), picture.info.get("loop", 0), poster) if len(frames) > 1 else None
    lossless = kind == "webp" and _is_lossless(data)
    metadata = replace(frames[0].metadata, format=kind, native=lossless, timing=timing)
    return replace(frames[0], metadata=metadata, frames=tuple(frames[1:]))


def _is_lossless(webp: bytes) -> bool:
    """Whether the first picture in a WebP file is."""
    at = 12
    while (kind := webp[at : at + 4]) not in (b"VP8 ", b"VP8L", b""):
        size = 16 if kind == b"ANMF" else int.from_bytes(webp[at + 4 : at + 8], "little")
        at += 8 + size + size % 2
    return kind == b"VP8L"


def encode(image: Image, kind: str, **options: Any) -> bytes:
    if timing := image.metadata.timing:
        options |= {"save_all": True, "append_images": [to_pillow(frame) for frame in image.frames]}
        options |= {"duration": list(timing.durations), "loop": timing.loops, "default_image": timing.poster}
    buffer = io.BytesIO()
    to_pillow(image).save(buffer, kind, **options)
    return buffer.getvalue()


def write(image: Image, file: IO[bytes], quality: int | None, kind: str = "WEBP") -> list[str]:
    image = at_depth(image, 8)
    metadata = image.metadata
    options = {"lossless": True, "exact": True} if metadata.native is True and quality is None else {}
    tiff = exif.refreshed(image, 1 if kind == "HEIF" else None)
    if kind == "HEIF":  # Its pixels are written upright, so that no reader has two rotations to choose between.
        turned = [
            array if array is None else upright(array, metadata.orientation) for array in (image.pixels, image.alpha)
        ]
        image = replace(image, pixels=turned[0], alpha=turned[1])  # type: ignore[arg-type]
    blocks = {
        "exif": tiff and exif.PREFIX + tiff,
        "icc_profile": profiles.icc_for(image),
        "xmp": thumbnails.stripped(metadata.xmp),
    }
    file.write(encode(image, kind, quality=quality or QUALITY, **options, **{k: v for k, v in blocks.items() if v}))
    return ["IPTC"] * bool(metadata.iptc) + ["further pages"] * bool(image.frames and not metadata.timing)

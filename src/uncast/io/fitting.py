"""Cut an image down to what a format can hold, and name each thing that goes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from uncast.colour.curves import LINEAR
from uncast.core.image import Image
from uncast.errors import UncastError
from uncast.io.conversion import depth, in_srgb, turned_upright
from uncast.io.metadata import profiles, xmp
from uncast.io.registry import FORMATS, Format, Holds

_DETAILS: list[tuple[Holds, str, Any, str]] = [
    (Holds.EXIF, "exif", b"", "EXIF"),
    (Holds.XMP, "xmp", b"", "XMP"),
    (Holds.IPTC, "iptc", b"", "IPTC"),
    (Holds.RESOLUTION, "dpi", None, "the resolution"),
    (Holds.MASTERING, "light_levels", None, "the HDR light levels"),
    (Holds.MASTERING, "mastering", b"", "the HDR mastering display"),
]
"""What a format needs to hold a field of `Metadata`, the field, its empty value, and its name in a message."""


def fitted(image: Image, kind: str) -> tuple[Image, list[str]]:
    """What the writer of a format is given, and the names of what is left out."""
    entry = FORMATS[kind]
    if image.metadata.format == "raw" and kind not in ("tiff", "png"):
        raise UncastError("sensor RGB needs 16 bits: correct it first, or write a TIFF or PNG")
    if max(image.pixels.shape[:2]) > entry.longest:
        raise UncastError(f"{entry.title} holds at most {entry.longest} pixels a side")
    left_out = [name for page in (image, *image.frames) for name in page.metadata.lost]
    if kind != image.metadata.format or image.metadata.native is None:
        image = _frames_fitted(image, entry, left_out)
        usable = replace(entry, depth=8, holds=entry.holds & ~Holds.HDR) if image.metadata.timing else entry
        image = _each(image, lambda page: _colours_fitted(detached(page, left_out), usable, left_out))
    if xmp.MOTION_VIDEO in image.metadata.bound:
        left_out.append(f"the correction of {xmp.MOTION_VIDEO}")
    image = _each(image, lambda page: _details_fitted(page, entry, left_out))
    return image, list(dict.fromkeys(left_out))


def detached(image: Image, left_out: list[str]) -> Image:
    """Without what only its source's own container holds, and without XMP's claims that those things are there."""
    metadata = image.metadata
    left_out += metadata.bound
    packet = xmp.without_attachments(metadata.xmp) if metadata.bound else metadata.xmp
    return replace(image, metadata=replace(metadata, native=None, bound=(), xmp=packet))


def _each(image: Image, change: Callable[[Image], Image]) -> Image:
    return replace(change(image), frames=tuple(map(change, image.frames))) if image.frames else change(image)


def _frames_fitted(image: Image, entry: Format, left_out: list[str]) -> Image:
    timing = image.metadata.timing
    if timing and timing.poster and Holds.ANIMATION in entry.holds and Holds.POSTER not in entry.holds:
        left_out.append("the still that stands in for the animation")
        first, *others = image.frames
        timing = replace(timing, poster=False)
        image = replace(first, metadata=replace(image.metadata, timing=timing), frames=tuple(others))
    if timing and image.frames and Holds.ANIMATION in entry.holds:
        return image
    still = replace(image, metadata=replace(image.metadata, timing=None))
    if not image.frames or Holds.PAGES in entry.holds:
        left_out += ["the animation's timing"] if timing else []
        return still
    left_out.append("further frames" if timing else "further pages")
    return replace(still, frames=())


def _colours_fitted(image: Image, entry: Format, left_out: list[str]) -> Image:
    bits = entry.depth
    if depth(image) > bits and image.metadata.format:
        left_out.append(f"the depth beyond {bits} bits")
    if image.space.is_hdr:
        is_held = bits == 32 if image.space.curve == LINEAR else Holds.HDR in entry.holds
        if not is_held:
            left_out.append("the HDR range (the picture is tone-mapped)")
            return in_srgb(image, min(bits, 16))
    if Holds.PROFILE not in entry.holds and not profiles.is_srgb(image):
        left_out.append("the colour profile (the picture is converted to sRGB)")
        return in_srgb(image, bits)
    if _is_grey_with_a_curve(image) and not depth(image) == bits == 32:
        return in_srgb(image, min(depth(image), bits, 16))
    if profiles.is_for_grey(image.metadata.icc) and Holds.GREY not in entry.holds:
        left_out.append("the profile for grey")
        return replace(image, metadata=replace(image.metadata, icc=b""))
    return image


def _is_grey_with_a_curve(image: Image) -> bool:
    """From a file that gave it a curve, such as PNG's gamma, which we can state in a profile only for RGB."""
    is_plain = profiles.is_srgb(image) or image.space.is_hdr or image.space.is_sensor
    return image.is_grey and bool(image.metadata.format) and not is_plain


def _details_fitted(image: Image, entry: Format, left_out: list[str]) -> Image:
    if image.alpha is not None and Holds.ALPHA not in entry.holds:
        opaque = 1 if image.alpha.dtype.kind == "f" else image.levels.white
        left_out += ["transparency"] if image.alpha.min() < opaque else []
        image = replace(image, alpha=None)
    if image.metadata.orientation != 1 and Holds.ORIENTATION not in entry.holds:
        image = turned_upright(image)
    for need, field, empty, name in _DETAILS:
        if getattr(image.metadata, field) and need not in entry.holds:
            left_out.append(name)
            image = replace(image, metadata=replace(image.metadata, **{field: empty}))
    return image

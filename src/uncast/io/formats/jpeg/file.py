"""Take a JPEG file apart, and put it together around a new picture."""

from dataclasses import dataclass, replace
from typing import IO

from uncast.core.image import Image, Metadata
from uncast.io.containers import directories, segments
from uncast.io.containers.segments import Segment
from uncast.io.conversion import at_depth
from uncast.io.formats.assembly import from_samples
from uncast.io.formats.jpeg import decoding, details, encoding, trailers
from uncast.io.formats.jpeg.encoding import Settings
from uncast.io.formats.jpeg.trailers import Trailer
from uncast.io.metadata import exif
from uncast.io.metadata.outgoing import NOTHING


@dataclass(frozen=True)
class Native:
    stored: Metadata
    details: list[Segment]
    settings: Settings
    trailer: Trailer


_NEW = Native(NOTHING, [], Settings(), Trailer())


def read(file: IO[bytes]) -> Image:
    return _decode(file.read())


def _decode(data: bytes, is_view: bool = False) -> Image:
    stream = trailers.first_stream(data)
    frame = segments.frame(stream.segments)
    samples = decoding.decode(data, stream, frame)
    kept = [segment for segment in stream.segments if segment.is_metadata]
    trailer = Trailer() if is_view else Trailer.after(data, stream.end, kept)
    first = directories.parse(details.exif_in(kept))
    stored = details.read(kept, first)
    native = Native(stored, kept, Settings.of(stream.segments, frame), trailer)
    metadata = replace(stored, native=native, bound=stored.bound + trailer.bound)
    views = tuple(_decode(view, is_view=True) for view in trailer.views())
    return from_samples(samples, metadata, frames=views, **exif.colour(stored.icc, first))


def write(image: Image, file: IO[bytes], quality: int | None) -> list[str]:
    left_out: list[str] = []
    file.writelines(_pieces(image, quality, left_out))
    return left_out


def _pieces(image: Image, quality: int | None, left_out: list[str]) -> list[bytes | memoryview]:
    image = at_depth(image, 8)  # First, since it may change the curve, and so the profile.
    native = image.metadata.native if isinstance(image.metadata.native, Native) else _NEW
    picture = memoryview(encoding.encode(image, native.settings, quality))[segments.JFIF_END :]
    head = details.rewritten(native.details, native.stored, image, left_out)
    views = [b"".join(_pieces(view, quality, left_out)) for view in image.frames]
    if len(views) > len(native.trailer.views()):
        left_out.append("further pages")
    head, rest = native.trailer.rewritten(head, 2 + segments.size(head) + len(picture), views, image)
    return [segments.START[:2], *map(bytes, head), picture, *rest]

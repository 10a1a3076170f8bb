"""The boxes of a HEIF file besides those of its items, such as a motion photo's video."""

from dataclasses import dataclass

from uncast.errors import UncastError
from uncast.io.containers import boxes
from uncast.io.metadata import signatures, xmp

_STRUCTURE = (b"ftyp", b"meta", b"mdat", b"free", b"skip")
_VIDEO, _SEQUENCE = b"mpvd", b"moov"
_SAMSUNG_POINTER = b"mpv2"
"""In Samsung's `sefd` box, it is followed by the offset of the video in the file."""


@dataclass(frozen=True)
class Attachments:
    parts: tuple[tuple[int, bytes], ...] = ()
    """Each whole box, and anything after the last, with where it lay."""
    bound: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: bytes) -> Attachments:
        parts, bound, lost, end = [], [], [], 0
        for place in boxes.places(data):
            if place.end > len(data) and place.kind == _VIDEO:
                raise UncastError("the motion photo's video is cut off")
            if place.end > len(data) and place.kind not in _STRUCTURE:
                break
            end = place.end
            if signatures.is_box(place.kind, data[place.body : place.body + 64]):
                lost.append(signatures.LOST)
            elif place.kind == _SEQUENCE:
                lost.append("the image sequence")
            elif place.kind not in _STRUCTURE:
                parts.append((place.start, data[place.start : end]))
                is_video = place.kind == _VIDEO or data.find(b"ftyp", place.body, end) >= 0  # As in Samsung's box.
                bound.append(xmp.MOTION_VIDEO if is_video else "the maker's own boxes")
        if data[end:].strip(b"\0"):
            parts.append((end, data[end:]))
            bound.append("the data after the picture")
        return cls(tuple(parts), tuple(dict.fromkeys(bound)), tuple(lost))

    def moved_to(self, at: int) -> list[bytes]:
        """The parts, to be written one after another from this offset."""
        pointers = {}
        for start, part in self.parts:
            if part[4:8] == _VIDEO:
                header = 16 if part.startswith(b"\0\0\0\1") else 8
                pointers[(start + header).to_bytes(4)] = (at + header).to_bytes(4)
            at += len(part)
        parts = [part for _, part in self.parts]
        for old, new in pointers.items():
            parts = [part.replace(_SAMSUNG_POINTER + old, _SAMSUNG_POINTER + new) for part in parts]
        return parts

"""Previews that cameras keep in segments of their own, often spread over several."""

from collections.abc import Callable

from uncast.core.image import Image
from uncast.io.containers.segments import APP0, APP2, Segment
from uncast.io.metadata import thumbnails

_FLASHPIX, _FLASHPIX_HEADER = b"FPXR\0", 13


def refreshed(found: list[Segment], is_private: Callable[[Segment], bool], image: Image) -> list[Segment]:
    """The segments, with the old cast gone from each preview in them."""
    found = list(found)
    flashpix = [index for index, segment in enumerate(found) if segment.has(APP2, _FLASHPIX)]
    _change(found, flashpix, _FLASHPIX_HEADER, lambda block: thumbnails.all_redrawn(block, image))
    runs: list[list[int]] = []
    for index, segment in enumerate(found):
        if segment.has(APP0, b"JFXX\0"):
            _change(found, [index], 0, lambda block: thumbnails.all_redrawn(block, image))
        elif is_private(segment) and not segment.has(APP2, _FLASHPIX):
            # One that starts like the segment before has a header of unknown length, so the two cannot be joined.
            if runs and runs[-1][-1] == index - 1 and segment.body[:4] != found[index - 1].body[:4]:
                runs[-1].append(index)
            else:
                runs.append([index])
    for run in runs:
        _change(found, run, 0, lambda block: thumbnails.copies_recoloured(block, image))
    return found


def _change(found: list[Segment], indices: list[int], header: int, change: Callable[[bytes], bytes]) -> None:
    """Join what these segments hold after their headers, change it, and deal it out again."""
    block, at = change(b"".join(found[index].body[header:] for index in indices)), 0
    for index in indices:
        old = found[index].body
        size = len(old[header:])
        found[index] = found[index]._replace(body=old[:header] + block[at : at + size])
        at += size

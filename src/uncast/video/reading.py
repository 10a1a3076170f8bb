"""A clip's packets and frames, checked to be whole."""

import struct
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av

from uncast.core.bands import cores
from uncast.errors import UncastError
from uncast.io.limits import check_size
from uncast.video import lengths

type Progress = Callable[[str, int, int], None]
"""Hears the clip's name, the frames done and the frames in all. Whatever it raises stops the work."""

DAMAGED = "damaged, or not a video that can be written this way"

# Only plain containers: a playlist under a video's name would make FFmpeg open other files and addresses.
_PLAIN_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpegts"}
_UNKNOWN_LENGTH = 1 << 30
"""The frames that an AVI claims if it was written to a pipe."""
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders pass over the alpha that WebM stores beside each frame."""


class Clip:
    """One pass through a file, from its start."""

    def __init__(self, path: Path, progress: Progress | None = None) -> None:
        if not path.stat().st_size:
            raise UncastError("the file is empty")
        self.path, self._progress = path, progress
        self.container = av.open(f"file:{path}", options=_PLAIN_CONTAINERS)
        self.kind: str = self.container.format.name.split(",")[0]
        """FFmpeg's name for the container: mov (which MP4 is too), matroska, avi or mpegts."""
        self.picture = _picture_stream(self.container)
        self.codec: str = self.picture.codec_context.codec.canonical_name
        self.rate = Fraction(str(self.picture.guessed_rate or self.picture.average_rate or 25))
        self.start = max(0, self.container.start_time or 0) / av.time_base
        """In seconds. A transport stream's clock starts anywhere."""
        self.orientation = _orientation(self.picture)
        tags = {name.lower(): value for name, value in self.picture.metadata.items()}
        self.has_alpha_beside_frames = tags.get("alpha_mode") == "1" and self.codec in _ALPHA_DECODERS
        self.decoder = self._decoder()
        self._period = max(1, round(1 / (self.rate * Fraction(str(self.picture.time_base)))))
        self.first_picture = b""
        """Its packet, once that has been decoded."""
        self._done = 0
        self._length = self.picture.frames or round((self.container.duration or 0) / av.time_base * self.rate)
        self._last_time: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    def packets(self) -> Iterator[Any]:
        """Of all streams. FFmpeg takes a file that is cut off for one that has ended, so that is checked here."""
        with self.path.open("rb") as file:
            if lengths.is_cut_off(file, self.kind):
                raise UncastError("the video data is cut off")
        pictures, end = 0, 0.0
        for packet in self.container.demux():
            if packet.is_corrupt:
                raise UncastError("the video data is cut off or damaged")
            time = packet.dts if packet.pts is None else packet.pts
            if time is not None:
                end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
            pictures += bool(packet.size) and self.is_picture(packet)
            yield packet
        missing = (self.container.duration or 0) / av.time_base - end
        allowed = 0.1 if pictures < self.picture.frames else 1
        if missing > allowed and self.picture.frames != _UNKNOWN_LENGTH:
            raise UncastError("the video data is cut off")

    def is_picture(self, packet: Any) -> bool:
        return packet.stream.index == self.picture.index

    def decode(self, packet: Any) -> Iterator[Any]:
        """The frames that one of the picture's packets releases, each later than the one before."""
        self.first_picture = self.first_picture or bytes(packet)
        for frame in self.decoder.decode(packet):
            check_size(frame.width, frame.height)
            self._set_time(frame)
            self._done += 1
            self.report()
            yield frame

    def frames(self) -> Iterator[Any]:
        for packet in self.packets():
            if self.is_picture(packet):
                yield from self.decode(packet)
        if not self._done:
            raise UncastError("holds no frames")

    def seconds(self, time: int) -> float:
        """A time of the picture, from the start of the clip."""
        return max(0.0, round(float(time * self.picture.time_base) - self.start, 6))

    def report(self) -> None:
        """Give the caller a chance to stop the work."""
        if self._progress:
            self._progress(self.path.name, self._done, max(self._done, self._length))

    def _decoder(self) -> Any:
        decoder = self.picture.codec_context
        if self.has_alpha_beside_frames:
            decoder = _twin(decoder, _ALPHA_DECODERS[self.codec])
        decoder.thread_type, decoder.thread_count = "AUTO", cores()
        return decoder

    def _set_time(self, frame: Any) -> None:
        frame.time_base, time = self.picture.time_base, frame.pts
        frame.duration = frame.duration or self._period
        if self.kind == "avi":  # It stores only when frames are decoded, and each emerges a fixed number of them later.
            delay = self.picture.video_delay * self._period
            time = None if frame.dts is None else max(0, frame.dts - delay)
            frame.duration = self._period
        if self._last_time is not None:
            time = self._last_time + frame.duration if time is None else max(time, self._last_time + 1)
        frame.pts = self._last_time = time or 0


def is_cover(stream: Any) -> bool:
    return av.stream.Disposition.attached_pic in stream.disposition


def _picture_stream(container: Any) -> Any:
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None or is_cover(stream):
        raise UncastError("holds no video that can be decoded")
    check_size(stream.codec_context.width, stream.codec_context.height)
    return stream


def _twin(decoder: Any, name: str) -> Any:
    """Another decoder, which knows what the container said of the colours."""
    twin = av.CodecContext.create(name, "r")
    for field in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(twin, field, getattr(decoder, field))
    return twin


def _orientation(stream: Any) -> int:
    """As EXIF numbers the display matrix, by the signs of the entries that turn and mirror."""
    matrix = stream.codec_context.coded_side_data.get("display_matrix")
    if matrix is None:
        return 1
    a, b, _, c, d = struct.unpack_from("5i", matrix)
    if abs(a) >= abs(b):
        return {(False, False): 1, (True, False): 2, (True, True): 3, (False, True): 4}[a < 0, d < 0]
    return {(False, False): 5, (False, True): 6, (True, True): 7, (True, False): 8}[b < 0, c < 0]

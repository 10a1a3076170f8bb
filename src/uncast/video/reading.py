"""A clip's packets and frames, checked to be whole."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av

from uncast.core.bands import cores
from uncast.errors import UncastError
from uncast.io.containers.units import is_damaged_hevc
from uncast.io.limits import check_size
from uncast.video import demuxing, transport

type Progress = Callable[[str, int, int], None]
"""Hears the clip's name, the frames done and the frames in all. Whatever it raises stops the work."""

DAMAGED = "damaged, or not a video that can be written this way"

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders pass over the alpha that WebM stores beside each frame."""


class Clip:
    """One pass through a file, from its start."""

    def __init__(self, path: Path, progress: Progress | None = None) -> None:
        if not path.stat().st_size:
            raise UncastError("the file is empty")
        self.path, self._progress = path, progress
        self.container = demuxing.opened(path)
        self.kind = demuxing.kind_of(self.container)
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
        """The first key frame's packet, once that has been decoded."""
        self.left_out: list[str] = []
        """What decoding could not give."""
        self._has_shown_key_frame = False
        self._done = 0
        self._length = self.picture.frames or round((self.container.duration or 0) / av.time_base * self.rate)
        self._last_time: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    def packets(self) -> Iterator[Any]:
        """Of all streams."""
        return demuxing.packets(self.path, self.picture, self.report)

    def is_picture(self, packet: Any) -> bool:
        return packet.stream.index == self.picture.index

    def decode(self, packet: Any) -> Iterator[Any]:
        """The frames that one of the picture's packets releases, each later than the one before."""
        for frame in self._decoded(packet):
            self._has_shown_key_frame |= frame.key_frame
            if frame.is_corrupt and self._has_shown_key_frame:
                raise self._damaged()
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

    def first_frame(self) -> Any:
        """Without the checks that read the whole file."""
        for packet in self.container.demux(self.picture):
            for frame in self.decode(packet):
                return frame
        raise UncastError("holds no frames")

    def seconds(self, time: int) -> float:
        """A time of the picture, from the start of the clip."""
        return max(0.0, round(float(time * self.picture.time_base) - self.start, 6))

    def report(self) -> None:
        """Give the caller a chance to stop the work."""
        if self._progress:
            self._progress(self.path.name, self._done, max(self._done, self._length))

    def _decoded(self, packet: Any) -> list[Any]:
        """A recording may start between key frames, with frames that refer to what it does not hold."""
        if packet.is_keyframe:
            if self.left_out and not self.first_picture and not self._done:
                self.decoder.flush_buffers()  # Its threads report errors late, and would blame later packets.
            self.first_picture = self.first_picture or bytes(packet)
        elif packet.size and not self.first_picture:
            self.left_out = ["the frames before the first key frame"]
            with suppress(av.InvalidDataError):
                return self.decoder.decode(packet)
            return []
        is_length_led = self.codec == "hevc" and (self.decoder.extradata or b"").startswith(b"\1")
        if is_length_led and is_damaged_hevc(bytes(packet), self.decoder.extradata, may_be_padded=True):
            raise self._damaged()
        return self.decoder.decode(packet)

    def _damaged(self) -> UncastError:
        if self.kind == "mpegts":
            return UncastError(transport.CUT_OFF)
        return UncastError(f"the video data is damaged, after about {self._done / float(self.rate):.1f} s")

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

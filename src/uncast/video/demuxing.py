"""A file's packets, checked to be all there. FFmpeg takes a file that is cut off for one that has ended."""

from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import av

from uncast.errors import UncastError
from uncast.video import matroska, riff, transport

# Only plain containers: a playlist under a video's name would make FFmpeg open other files and addresses.
_PLAIN_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpegts"}
_UNKNOWN_LENGTH = 1 << 30
"""The frames that an AVI claims if it was written to a pipe."""
_LONGEST_GROUP = 300
"""The most frames that are kept from a key frame on."""


def opened(path: Path, part: range | None = None) -> Any:
    """All of a file, or some of its bytes."""
    prefix = f"subfile,,start,{part.start},end,{part.stop},,:" if part else ""
    return av.open(f"{prefix}file:{path}", options=_PLAIN_CONTAINERS)


def kind_of(container: Any) -> str:
    """FFmpeg's name for it: mov (which MP4 is too), matroska, avi or mpegts."""
    return container.format.name.split(",")[0]


def packets(path: Path, picture: Any, report: Callable[[], None]) -> Iterator[Any]:
    """Of all streams in the container that `picture` is in."""
    container = picture.container
    with path.open("rb") as file:
        match kind_of(container):
            case "mpegts":
                yield from _of_recordings(path, transport.recordings(file, report), picture, report)
            case "matroska":
                yield from _of_matroska(file, picture)
            case "avi" if riff.is_cut_off(file):
                raise UncastError("the video data is cut off")
            case _:
                yield from _to_the_stated_end(picture)


def _to_the_stated_end(picture: Any) -> Iterator[Any]:
    pictures, end = 0, 0.0
    for packet in picture.container.demux():
        if packet.is_corrupt:
            raise UncastError("the video data is cut off or damaged")
        time = packet.dts if packet.pts is None else packet.pts
        if time is not None:
            end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
        if packet.size and packet.stream.index == picture.index:
            pictures += 1
        yield packet
    missing = (picture.container.duration or 0) / av.time_base - end
    allowed = 0.1 if pictures < picture.frames else 1
    if missing > allowed and picture.frames != _UNKNOWN_LENGTH:
        raise UncastError("the video data is cut off")


def _of_matroska(file: IO[bytes], picture: Any) -> Iterator[Any]:
    """The check keeps just ahead of FFmpeg, so that the disk is read once."""
    offsets, whole_to = matroska.checked(file), 0
    for packet in _to_the_stated_end(picture):
        if (packet.pos or 0) >= whole_to:
            whole_to = next((offset for offset in offsets if offset > (packet.pos or 0)), whole_to)
        yield packet
    for _ in offsets:  # What follows the last packet that FFmpeg found.
        pass


def _of_recordings(path: Path, parts: list[range], picture: Any, report: Callable[[], None]) -> Iterator[Any]:
    """Each recording's times are moved to follow the last one's. All streams count the same ticks."""
    streams = {stream.id: stream for stream in picture.container.streams}
    ends: dict[int, int] = {}
    for part in parts:
        with opened(path, part) as recording:
            if len(parts) > 1 and _tracks(recording) != _tracks(picture.container):
                raise UncastError("it joins recordings whose tracks differ; correct each by itself")
            timed = [each for each in recording.streams if each.id in ends and each.start_time is not None]
            shift = max((ends[stream.id] - stream.start_time for stream in timed), default=0)
            for packet in _of_recording(recording, picture.id, bool(part.start), report):
                packet.stream = stream = streams[packet.stream.id]
                if packet.dts is not None:
                    packet.dts += shift
                if packet.pts is not None:
                    packet.pts += shift
                    if stream.type in ("video", "audio"):
                        ends[stream.id] = max(ends.get(stream.id, 0), packet.pts + (packet.duration or 0))
                yield packet
    last = av.Packet()  # It makes the decoder give up the frames that it holds.
    last.stream = picture
    yield last


def _tracks(container: Any) -> dict[int, str]:
    return {stream.id: stream.codec_context.name if stream.codec_context else "" for stream in container.streams}


def _of_recording(recording: Any, picture_id: int, is_joined: bool, report: Callable[[], None]) -> Iterator[Any]:
    """Only the first may start between key frames. In a later one, that shows that data was lost."""
    group: deque[Any] = deque(maxlen=_LONGEST_GROUP)
    for packet in recording.demux():
        if packet.is_corrupt:
            raise UncastError(transport.CUT_OFF)
        if not packet.size:
            continue
        if packet.stream.id == picture_id:
            if packet.is_keyframe:
                group.clear()
            elif is_joined and not group:
                raise UncastError(transport.CUT_OFF)
            picture, copy = packet.stream, av.Packet(bytes(packet))
            copy.pts = packet.pts or 0
            group.append(copy)
        yield packet
    if group and _ends_inside_a_frame(picture, list(group), report):
        raise UncastError(transport.CUT_OFF)


def _ends_inside_a_frame(picture: Any, group: list[Any], report: Callable[[], None]) -> bool:
    """No length is stated, so only a strict decoder on one thread can tell, given the frames from the last key frame.

    It also objects to harmless quirks of some cameras, so it is believed only if it takes all frames but the last.
    """
    decoder = av.CodecContext.create(picture.codec_context.name, "r")
    decoder.extradata, decoder.thread_count = picture.codec_context.extradata, 1
    decoder.options = {"err_detect": "explode"}
    *earlier, last = group
    try:
        for packet in earlier:
            decoder.decode(packet)
            report()
    except av.FFmpegError:
        return False
    try:
        return any(frame.is_corrupt for frame in [*decoder.decode(last), *decoder.decode(None)])
    except av.FFmpegError:
        return bool(earlier) and last.pts >= group[0].pts  # One that is shown first may need the group before.

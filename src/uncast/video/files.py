"""Correct a video file: its picture is encoded again, and its other streams are copied."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from uncast.core.bands import cores, using_cores
from uncast.core.illuminant import Illuminant, consensus
from uncast.correction import formula
from uncast.errors import UncastError, naming
from uncast.io.atomic import replacing
from uncast.io.limits import check_size
from uncast.video import frames
from uncast.video.tracking import Tracker

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".avi": "avi"}
ENCODERS = {"h264": "libx264", "hevc": "libx265", "vp9": "libvpx-vp9", "av1": "libsvtav1", "prores": "prores_ks"}
ENCODERS |= {name: name for name in ("ffv1", "mjpeg", "png", "utvideo", "huffyuv")}
"""By the source's codec. Any other becomes H.264."""
QUALITY = 85
SAMPLED_PER_SHOT = 512
AHEAD = 2
"""Frames by which the correction may lead the encoder."""


def _open(path: Path) -> Any:
    if not path.stat().st_size:
        raise UncastError("the file is empty")
    # Only plain containers: a playlist under a video's name would make FFmpeg open other files and addresses.
    return av.open(f"file:{path}", options={"format_whitelist": "mov,matroska,avi"})


def _picture_stream(container: Any) -> Any:
    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise UncastError("holds no video that can be decoded")
    context = stream.codec_context
    check_size(context.width, context.height)
    context.thread_type, context.thread_count = "AUTO", cores()
    return stream


def _shot_lights(path: Path, tracker: Tracker) -> Iterator[Illuminant]:
    """For each frame, the light of its whole shot."""
    shots: list[tuple[int, Illuminant]] = []
    lights: list[Illuminant] = []
    length, step, converter = 0, 1, frames.Converter()
    with _open(path) as container:
        for frame in container.decode(_picture_stream(container)):
            light = tracker.measure(converter.to_image(frames.planar(frame))).pooled()
            if tracker.cut and length:
                shots.append((length, consensus(lights)))
                lights, length, step = [], 0, 1
            lights += [light] * (length % step == 0)
            length += 1
            if len(lights) == SAMPLED_PER_SHOT:  # Thinning keeps memory flat in a long take.
                lights, step = lights[::2], step * 2
    shots += [(length, consensus(lights))] if length else []
    return itertools.chain.from_iterable(itertools.repeat(light, count) for count, light in shots)


def correct_video(
    source: Path,
    path: Path,
    suffix: str,
    tracker: Tracker,
    quality: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> list[str]:
    """Write `path` in the container that `suffix` names, and name what that could not hold."""
    with naming(source, "damaged, or not a video that can be written this way"), _open(source) as reader:
        picture = _picture_stream(reader)
        with _open(source) as probe:
            first = next(probe.decode(_picture_stream(probe)), None)
        if first is None:
            raise UncastError("holds no frames")
        frames.Converter().to_image(frames.planar(first))  # Refuses HDR before anything is written.
        corrected = _corrector(tracker, _shot_lights(source, tracker) if tracker.lock else None)
        kind = CONTAINERS[suffix.lower()]
        options = {"movflags": "use_metadata_tags"} if kind in ("mp4", "mov") else {}
        with (
            replacing(path) as file,
            av.open(file, "w", kind, container_options=options) as writer,
            _behind() as later,
        ):
            outputs, left_out = _streams(reader, writer, picture, first, kind, quality or QUALITY)

            def encode(frame: Any) -> None:
                writer.mux(outputs[picture.index].encode(frame))

            done = 0
            for packet in _whole(reader, picture):
                if packet.stream.index == picture.index:
                    for frame in packet.decode():
                        later(encode, corrected(frames.planar(frame)))
                        done += 1
                        if progress:
                            progress(source.name, done, max(done, picture.frames))
                elif packet.stream.index in outputs and packet.size:
                    packet.stream = outputs[packet.stream.index]
                    later(writer.mux, packet)
            later(encode, None)
    return left_out


def _corrector(tracker: Tracker, locked: Iterator[Illuminant] | None) -> Callable[[Any], Any]:
    """A function from each frame to its corrected twin, which stays valid while `AHEAD` more are made."""
    converters = itertools.cycle([frames.Converter() for _ in range(AHEAD + 1)])

    def corrected(frame: Any) -> Any:
        converter = next(converters)
        with using_cores(1):  # The encoder keeps the others busy.
            image = converter.to_image(frame)
            light = next(locked) if locked else tracker.estimate(image)
            return converter.with_pixels(frame, formula.apply(image, light, tracker.strength, tracker.warmth).pixels)

    return corrected


@contextmanager
def _behind() -> Iterator[Callable[[Callable[[Any], object], Any], None]]:
    """A function that has a call made on another thread, in order, with at most `AHEAD` waiting."""
    waiting: deque[Future[object]] = deque()

    def later(work: Callable[[Any], object], argument: Any) -> None:
        waiting.append(thread.submit(work, argument))
        if len(waiting) > AHEAD:
            waiting.popleft().result()

    with ThreadPoolExecutor(1) as thread:
        yield later
        for call in waiting:
            call.result()


def _whole(reader: Any, picture: Any) -> Iterator[Any]:
    """The file's packets. FFmpeg takes a file that is cut off for one that has ended, so that is checked here."""
    pictures, end = 0, 0.0
    for packet in reader.demux():
        if packet.is_corrupt:
            raise UncastError("the video data is cut off or damaged")
        if packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        pictures += bool(packet.size) and packet.stream.index == picture.index
        yield packet
    if (reader.duration or 0) / av.time_base - end > (0.1 if pictures < picture.frames else 1):
        raise UncastError("the video data is cut off")


def _streams(
    reader: Any, writer: Any, picture: Any, first: Any, kind: str, quality: int
) -> tuple[dict[int, Any], list[str]]:
    """The output stream for each input stream's index, and the names of those that have none."""
    writer.metadata.update({k: v for k, v in reader.metadata.items() if "brand" not in k and k != "minor_version"})
    writer.set_chapters(reader.chapters())
    outputs, left_out = {}, []
    for stream in reader.streams:
        if stream.index == picture.index:
            outputs[stream.index] = _encoder(writer, picture, first, kind, quality)
        elif stream.type != "data":  # A timecode track is made again from the metadata.
            with suppress(ValueError):
                outputs[stream.index] = writer.add_stream_from_template(stream, opaque=True)
        if stream.index in outputs:
            outputs[stream.index].metadata.update(stream.metadata)
            outputs[stream.index].disposition = stream.disposition
        elif stream.type == "audio":
            raise UncastError(f"its {stream.codec_context.name} audio cannot go into {kind}; choose another suffix")
        elif "timecode" not in stream.metadata:
            left_out.append(f"{stream.type} track {stream.index}")
    if _has_alpha(first.format) and not _has_alpha(outputs[picture.index].codec_context.format):
        left_out.append("transparency")
    return outputs, left_out


def _has_alpha(layout: Any) -> bool:
    return any(component.is_alpha for component in layout.components)


def _encoder(writer: Any, picture: Any, first: Any, kind: str, quality: int) -> Any:
    source = picture.codec_context
    codec = source.codec.canonical_name
    name = ENCODERS.get(codec, "libx264")
    if name not in writer.supported_codecs:
        name = "libvpx-vp9" if kind == "webm" else "libx264"
    name = "libx264rgb" if name == "libx264" and first.format.is_rgb else name
    crf = round(51 - 0.4 * quality)
    options = {
        "libx264": {"crf": str(crf)},
        "libx264rgb": {"crf": str(crf)},
        "libx265": {"crf": str(crf + 2), "x265-params": "log-level=error"},
        "libvpx-vp9": {"crf": str(crf + 5), "b": "0", "row-mt": "1", "cpu-used": "3"},
        "libsvtav1": {"crf": str(crf + 5)},
        "prores_ks": {
            "profile": {"Proxy": "0", "LT": "1", "Standard": "2", "4444": "4", "XQ": "5"}.get(source.profile, "3")
        },
        "mjpeg": {"qmin": "1", "qmax": "2"},
    }.get(name, {})
    stream = writer.add_stream(name, picture.guessed_rate or picture.average_rate or Fraction(25), options=options)
    context = stream.codec_context
    context.width, context.height = first.width, first.height
    context.pix_fmt = av.codec.find_best_pix_fmt_of_list(
        context.codec.video_formats, first.format, _has_alpha(first.format)
    )[0].name
    if kind == "avi":  # It has no timestamps, so frames that are stored out of order would play late.
        context.max_b_frames = 0
    stream.time_base = context.time_base = picture.time_base
    context.thread_type, context.thread_count = "AUTO", 0 if cores() > 1 else 1
    if ratio := picture.sample_aspect_ratio or source.sample_aspect_ratio:
        context.sample_aspect_ratio = ratio
    for field in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(context, field, getattr(first, field))
    if name == "libx265" and kind in ("mp4", "mov"):
        context.codec_tag = "hvc1"  # Apple's players take no other.
    stream.set_display_matrix(frames.display_matrix(first))
    return stream

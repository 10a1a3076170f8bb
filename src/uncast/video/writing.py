"""Write a clip with a new picture, and with all else that the source holds."""

import io
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import av

from uncast.io.containers import movie
from uncast.video import remux, riff
from uncast.video.encoding import Encoder, Target
from uncast.video.reading import Clip, is_cover
from uncast.video.splice import Splice


@dataclass(frozen=True)
class NewPicture:
    target: Target
    corrected: Callable[[Any], Any]
    """From each frame in turn to the one that takes its place."""


def write(clip: Clip, picture: NewPicture | None, file: IO[bytes], suffix: str, folder: Path) -> list[str]:
    """Fill `file` with the container that `suffix` names, and name what was left out.

    Without a new `picture`, the old one's packets are copied. `folder` has room for a second copy of the clip.
    """
    muxer = remux.MUXERS[suffix.lower()]
    with clip.path.open("rb") as source:
        if clip.kind == "avi":
            left_out = _from_avi(clip, source, picture, file, muxer)
        elif clip.kind != "mov":
            left_out = _remux(clip, picture, file, muxer)
        elif picture and remux.is_same_container(clip.path, suffix) and (splice := _splice_for(clip, source)):
            with tempfile.TemporaryFile(dir=folder) as encoded:
                left_out = _encode_alone(clip, picture, encoded, splice) + splice.write(encoded, file, clip.report)
        else:
            left_out = _from_movie(clip, source, picture, file, muxer)
    left_out += clip.left_out
    others = [stream for stream in clip.container.streams.video if stream is not clip.picture and not is_cover(stream)]
    left_out += [f"the correction of {remux.name_of(stream)}" for stream in others]
    return list(dict.fromkeys(left_out))


def _splice_for(clip: Clip, source: IO[bytes]) -> Splice | None:
    splice = Splice(source, clip.picture.id)
    return splice if splice.is_possible else None


def _encode_alone(clip: Clip, picture: NewPicture, file: IO[bytes], splice: Splice) -> list[str]:
    with av.open(file, "w", splice.muxer, container_options=splice.muxer_options) as writer:
        encoder = Encoder(clip, writer, picture.target)
        for frame in clip.frames():
            encoder.write(picture.corrected(frame))
        encoder.finish()
    return encoder.left_out


def _from_avi(clip: Clip, source: IO[bytes], picture: NewPicture | None, file: IO[bytes], muxer: str) -> list[str]:
    kept, left_out = riff.extras(source)
    if muxer != "avi" or not kept:
        return left_out + _remux(clip, picture, file, muxer) + (["the camera's own chunks"] if kept else [])
    return left_out + _remux(clip, picture, file, muxer, riff.muxer_options(kept), lambda: riff.put_back(file, kept))


def _from_movie(clip: Clip, source: IO[bytes], picture: NewPicture | None, file: IO[bytes], muxer: str) -> list[str]:
    xmp, left_out = remux.foreign_boxes(source)
    left_out += _remux(clip, picture, file, muxer)
    if xmp and muxer in ("mp4", "mov"):
        file.seek(0, io.SEEK_END)
        file.write(bytes(movie.Box(movie.XMP, xmp)))
    elif xmp:
        left_out.append("XMP")
    return left_out


def _remux(
    clip: Clip,
    picture: NewPicture | None,
    file: IO[bytes],
    muxer: str,
    options: dict[str, str] | None = None,
    finish: Callable[[], None] = lambda: None,
) -> list[str]:
    """`finish` may add to the file before it is searched for what the source held."""
    with av.open(file, "w", muxer, container_options=remux.muxer_options(clip, muxer) | (options or {})) as writer:
        outputs, encoder = {}, None
        for stream in clip.container.streams:
            if picture and stream is clip.picture:
                encoder = Encoder(clip, writer, picture.target)
                outputs[stream.index] = encoder.stream
            elif (copy := remux.add_copy(clip, stream, writer)) is not None:
                outputs[stream.index] = copy
        left_out = remux.describe(clip, writer, outputs)
        for packet in clip.packets():
            if picture and encoder and clip.is_picture(packet):
                for frame in clip.decode(packet):
                    encoder.write(picture.corrected(frame))
            elif packet.stream.index in outputs and packet.size:
                packet.stream = outputs[packet.stream.index]
                writer.mux(packet)
                clip.report()
        if encoder:
            encoder.finish()
            left_out += encoder.left_out
    finish()
    return left_out + remux.missing(clip, file, [clip.container.streams[index] for index in outputs])

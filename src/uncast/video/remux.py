"""Copy a clip's other streams and its tags into a new container, and find out what did not arrive."""

import io
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import av

from uncast.errors import UncastError
from uncast.io.containers import movie
from uncast.io.metadata import signatures
from uncast.video.codecs import ALPHA_BESIDE_FRAMES, BLU_RAY, takes
from uncast.video.reading import Clip, is_cover

MUXERS = {
    **{".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm", ".avi": "avi"},
    **{".mts": "mpegts", ".m2ts": "mpegts"},
}
_OF_THE_OLD_FILE = (
    *("major_brand", "minor_version", "compatible_brands", "encoder", "vendor_id"),
    *("duration", "bps", "number_of_", "_statistics_", "alpha_mode"),
)
"""The starts of the tags that tell how the source was stored."""
_OF_THE_CONTAINER = ("handler_name", "filename", "mimetype")
_USUAL_TAGS = {"title", "artist", "album", "comment", "copyright", "date", "genre", "creation_time"}
_REBUILT_SIDE_DATA = {"cpb_properties", "dovi_conf", "palette", "audio_service_type"}
_READ_BY_FFMPEG = {b"meta", b"chpl", b"loci", b"free", b"name", b"hnti"}
_COVER_SUFFIXES = {"mjpeg": "jpeg"}


def is_same_container(source: Path, suffix: str) -> bool:
    return MUXERS.get(source.suffix.lower()) == MUXERS[suffix.lower()]


def can_copy(source: Path, suffix: str) -> bool:
    """Whether the picture can go into the container as it is. AVI has no times for frames that are out of order."""
    if is_same_container(source, suffix):
        return True
    muxer = MUXERS[suffix.lower()]
    with Clip(source) as clip, av.open(io.BytesIO(), "w", muxer) as writer:
        if clip.has_alpha_beside_frames and muxer not in ALPHA_BESIDE_FRAMES:
            return False
        return "avi" not in (clip.kind, muxer) and add_copy(clip, clip.picture, writer) is not None


def muxer_options(clip: Clip, muxer: str) -> dict[str, str]:
    if muxer == "mpegts":
        codecs = {_codec(stream) for stream in clip.container.streams if stream.type != "video"}
        return {"mpegts_copyts": "1", "mpegts_m2ts_mode": str(int(codecs <= BLU_RAY))}
    options = {"output_ts_offset": f"{-clip.start:f}"} if clip.kind == "mpegts" else {}
    if muxer in ("mp4", "mov"):
        # Of its two kinds of tags, one has any names. The other has cover art, and is the one that players show.
        has_cover = any(map(is_cover, clip.container.streams))
        is_usual = {name.lower() for name in _tags(clip.container)} <= _USUAL_TAGS
        return options | {"strict": "unofficial"} | ({} if has_cover or is_usual else {"movflags": "use_metadata_tags"})
    return options | {"fflags": "bitexact"}  # No random ids, so that a second run gives the same bytes.


def add_copy(clip: Clip, stream: Any, writer: Any) -> Any:
    """A stream for the packets of `stream`, or None if the container cannot hold them."""
    muxer = writer.format.name
    if stream.type == "data" or (is_cover(stream) and muxer != "mp4"):
        return None
    if stream.type == "attachment" and muxer != "matroska":
        return None
    if takes(muxer, _codec(stream)):
        with suppress(ValueError):
            return _copy_of(clip, stream, writer)
    if stream.type == "audio" and stream.codec_context:
        raise UncastError(f"its {_codec(stream)} audio cannot go into {muxer}; choose another suffix")
    return None


def _copy_of(clip: Clip, stream: Any, writer: Any) -> Any:
    copy = writer.add_stream_from_template(stream, opaque=True)
    if stream is clip.picture and clip.has_alpha_beside_frames:
        copy.metadata["alpha_mode"] = "1"
    if _codec(stream) in ("mp3", "ac3") and writer.format.name == "avi":
        # AVI would time their frames as blocks of one size, which they are not. Only an option can set that size.
        copy.codec_context.options = {"block_align": "0"}
        copy.codec_context.open()
    if _codec(stream) == "aac" and writer.format.name == "matroska" and not stream.codec_context.extradata:
        # A transport stream describes its sound in every packet, and Matroska needs that in its header.
        (packet,) = av.BitStreamFilterContext("aac_adtstoasc", stream).filter(_first_packet(clip.path, stream.index))
        copy.codec_context.extradata = bytes(packet.get_sidedata("new_extradata"))
    return copy


def describe(clip: Clip, writer: Any, outputs: dict[int, Any]) -> list[str]:
    """Copy tags and chapters to `writer` and its streams, given by the source's indices. Names the other streams."""
    writer.metadata.update(_tags(clip.container))
    if writer.format.name == "avi" and "software" in writer.metadata:  # FFmpeg writes it only under AVI's own name.
        writer.metadata["ISFT"] = writer.metadata.pop("software")
    writer.set_chapters(clip.container.chapters())
    attached, left_out = _attach_covers(clip, writer), []
    for stream in clip.container.streams:
        if stream.index in outputs:
            outputs[stream.index].metadata.update(_tags(stream))
            outputs[stream.index].disposition = stream.disposition
        elif stream.index not in attached and "timecode" not in stream.metadata:  # That is made again from its tag.
            left_out.append(name_of(stream))
    return left_out


def _attach_covers(clip: Clip, writer: Any) -> set[int]:
    """Matroska holds cover art as attached files. Gives the indices of the streams that are now attached."""
    covers = [stream for stream in clip.container.streams if is_cover(stream) and writer.format.name == "matroska"]
    for stream in covers:
        suffix = _COVER_SUFFIXES.get(_codec(stream), _codec(stream))
        picture = bytes(_first_packet(clip.path, stream.index))
        writer.add_attachment(stream.metadata.get("filename", f"cover.{suffix}"), f"image/{suffix}", picture)
    return {stream.index for stream in covers}


def name_of(stream: Any) -> str:
    return "cover art" if is_cover(stream) else f"{stream.type} track {stream.index}"


def missing(clip: Clip, written: IO[bytes], carried: list[Any]) -> list[str]:
    """The tags, chapters and descriptions of `carried` streams that cannot be read back from the written file."""
    written.seek(0)
    with av.open(written, "r") as result:
        holders = [result, *result.streams]
        values = {value for holder in holders for value in holder.metadata.values()}
        side_data = {kind for stream in result.streams for kind in _side_data(stream)} | _REBUILT_SIDE_DATA
        has_chapters = bool(result.chapters())
    names = ["chapters"] if clip.container.chapters() and not has_chapters else []
    for holder in (clip.container, *carried):
        lost = [name for name, value in _tags(holder).items() if value not in {*values, "", "und"}]
        names += [f"the tag {name}" for name in lost if name.lower() not in _OF_THE_CONTAINER]
    for stream in carried:
        lost = [kind for kind in _side_data(stream) if kind not in side_data]
        names += [f"the {kind.replace('_', ' ')} data" for kind in lost]
    return names


def foreign_boxes(source: IO[bytes]) -> tuple[bytes, list[str]]:
    """Of an MP4 or QuickTime file: its XMP, and the names of the other boxes that FFmpeg passes over."""
    index = movie.read_index(source)
    found = [movie.Box(span.kind, movie.body_of(span, source)) for span in movie.spans(source) if len(span.kind) == 16]
    found += [box for box in index.children if len(box.kind) == 16]
    found += [box for user_data in index.all(b"udta") for box in movie.boxes(user_data.body)]
    xmp, names = b"", []
    for box in found:
        if box.kind in (movie.XMP, b"XMP_"):
            xmp = box.body
        elif box.kind == signatures.UUID:
            names.append(signatures.LOST)
        elif box.kind not in _READ_BY_FFMPEG and not box.kind.startswith("©".encode("latin-1")):
            names.append("the maker's own boxes")
    return xmp, names


def _first_packet(path: Path, index: int) -> Any:
    """Of the stream with this index."""
    with Clip(path) as clip:
        return next(clip.container.demux(clip.container.streams[index]))


def _tags(holder: Any) -> dict[str, str]:
    return {name: value for name, value in holder.metadata.items() if not name.lower().startswith(_OF_THE_OLD_FILE)}


def _codec(stream: Any) -> str:
    return stream.codec_context.codec.canonical_name if stream.codec_context else ""


def _side_data(stream: Any) -> list[str]:
    return list(stream.codec_context.coded_side_data) if stream.codec_context else []

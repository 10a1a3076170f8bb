"""The output's picture stream: the source's codec, layout and description, as far as the container allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av

from uncast.core.bands import cores
from uncast.errors import UncastError
from uncast.video import codecs, hdr
from uncast.video.codecs import Sample
from uncast.video.fitting import Fitter
from uncast.video.priority import open_encoder
from uncast.video.reading import Clip

_FOR_TRANSPORT_STREAMS = {"libx264", "libx265", "mpeg2video"}
"""FFmpeg does not say what that muxer takes."""
_PROFILED_BY_LAYOUT = ("libvpx-vp9", "libsvtav1")
_PROGRESSIVE = 1
_ENOUGH_BITS = 10
"""A codec that has these is not given up for a deeper one."""


@dataclass(frozen=True)
class Target:
    """What the new picture is to be."""

    sample: Sample
    size: tuple[int, int]
    """Width and height."""
    quality: int | None
    may_resize: bool = False
    """Whether `size` is known to hold every frame. If not, a frame of another size raises `SizeChangedError`."""


class SizeChangedError(Exception):
    """The size that the picture needs can be known only by reading it all."""


class Encoder:
    """Adds a stream to `writer`. `left_out` names what it cannot hold."""

    def __init__(self, clip: Clip, writer: Any, target: Target) -> None:
        self._clip, self._writer, self._target = clip, writer, target
        name, layout = self._choose()
        self.stream = writer.add_stream(name, clip.rate)
        context = self.stream.codec_context
        is_same_codec = context.codec.canonical_name == clip.codec
        if is_same_codec:
            self._inherit_side_data()
        self._configure(context, layout)
        if is_same_codec and layout.name != target.sample.frame.format.name and name in _PROFILED_BY_LAYOUT:
            context.options |= {"profile": "unknown"}  # The old one need not allow this layout.
        self.stream.time_base = context.time_base
        first = target.sample.frame
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            self.stream.set_display_matrix(memoryview(matrix).cast("i").tolist())
        open_encoder(context)
        stale = hdr.stale_layers(clip.picture, first)
        self._fitter = Fitter(target.size, list(stale))
        self.left_out = [*dict.fromkeys(stale.values()), *_losses(first.format, layout)]
        if target.may_resize:
            self.left_out.append("changes of frame size (all frames are fitted into {}x{})".format(*target.size))
        if not is_same_codec:
            self.left_out.append(f"the codec {clip.codec} (it is now {context.codec.canonical_name})")
        if av.stream.Disposition.multilayer in clip.picture.disposition and not codecs.has_alpha(first.format):
            self.left_out.append("the second eye's view")
        if first.side_data.get("A53_CC") is not None and name not in ("libx264", "libx265", "mpeg2video"):
            self.left_out.append("closed captions")

    def write(self, frame: Any) -> None:
        if (frame.width, frame.height) != self._target.size and not self._target.may_resize:
            raise SizeChangedError
        frame = self._fitter(frame)
        frame.pict_type = av.video.frame.PictureType.NONE  # Or the encoder would have to repeat the old one's choices.
        self._writer.mux(self.stream.encode(frame))

    def finish(self) -> None:
        """An encoder holds many frames back, and the caller may stop the work between any two."""
        for packet in self.stream.encode_lazy(None):
            self._writer.mux(packet)
            self._clip.report()

    def _choose(self) -> tuple[str, Any]:
        """The first encoder and layout that keep the alpha and the depth or, failing that, the first of all."""
        first = None
        for name, layout in self._those_that_open():
            if _suffices(layout, self._target.sample.frame.format):
                return name, layout
            first = first or (name, layout)
        if first is None:
            raise UncastError(f"its picture cannot be encoded for {self._writer.format.name}; choose another suffix")
        return first

    def _those_that_open(self) -> Iterator[tuple[str, Any]]:
        """Only an encoder itself knows which sizes, rates and layouts it takes."""
        sample, muxer = self._target.sample, self._writer.format.name
        allowed = _FOR_TRANSPORT_STREAMS if muxer == "mpegts" else self._writer.supported_codecs
        for name in [name for name in codecs.candidates(sample) if name in allowed]:
            for layout in codecs.pixel_formats(name, sample.frame.format, muxer):
                trial = av.CodecContext.create(name, "w")
                if not codecs.takes(muxer, trial.codec.canonical_name):
                    break
                self._configure(trial, layout)
                try:
                    open_encoder(trial)
                except av.FFmpegError:
                    continue
                yield name, layout

    def _inherit_side_data(self) -> None:
        """A bitstream filter is PyAV's one way to hand on a stream's projection, stereo layout, crop and HDR levels."""
        has_dolby_vision = "dovi_conf" in self._clip.picture.codec_context.coded_side_data
        av.BitStreamFilterContext("dovi_rpu=strip=1" if has_dolby_vision else "null", self._clip.picture, self.stream)
        context, fresh = self.stream.codec_context, av.CodecContext.create(self.stream.codec_context.name, "w")
        context.extradata, context.bit_rate, context.level, context.reorder_depth = None, 0, fresh.level, 0
        keeps_tag = context.name == "rawvideo" or (context.name == "mpeg4" and self._clip.kind == "avi")
        if self._writer.format.name != self._clip.kind or not keeps_tag:  # Players know MPEG-4 as XVID or DX50.
            context.codec_tag = bytes(4)

    def _configure(self, context: Any, layout: Any) -> None:
        picture, sample, muxer = self._clip.picture, self._target.sample, self._writer.format.name
        context.options = codecs.options(context.name, sample, self._target.quality)
        context.width, context.height = self._target.size
        context.pix_fmt, context.framerate = layout.name, self._clip.rate
        context.time_base = _clock(context.name, self._clip)
        context.thread_type, context.thread_count = "AUTO", 0 if cores() > 1 else 1
        context.flags |= av.codec.context.Flags.frame_duration
        if ratio := picture.sample_aspect_ratio or picture.codec_context.sample_aspect_ratio:
            context.sample_aspect_ratio = ratio
        for field in ("colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(context, field, getattr(sample.frame, field))
        context.chroma_sample_location = sample.frame.chroma_location
        context.field_order = picture.codec_context.field_order
        if sample.frame.interlaced_frame or context.field_order > _PROGRESSIVE:
            context.flags |= av.codec.context.Flags.interlaced_dct | av.codec.context.Flags.interlaced_me
        if muxer == "avi":  # It has no timestamps, so frames that are stored out of order would play late.
            context.max_b_frames = 0
        if context.name == "libx265" and muxer in ("mp4", "mov"):
            context.codec_tag = "hvc1"  # Apple's players take no other.


def _clock(encoder: str, clip: Clip) -> Any:
    """The source's, unless the codec cannot count that finely."""
    if encoder in ("mpeg1video", "mpeg2video"):
        return 1 / clip.rate
    if encoder == "mpeg4" and clip.picture.time_base.denominator > 0xFFFF:
        return Fraction(1, 60_000)
    return clip.picture.time_base


def _suffices(new: Any, old: Any) -> bool:
    is_deep_enough = new.components[0].bits >= min(old.components[0].bits, _ENOUGH_BITS)
    return is_deep_enough and codecs.has_alpha(new) >= codecs.has_alpha(old)


def _losses(old: Any, new: Any) -> Iterator[str]:
    """What one pixel format holds and another does not."""
    if codecs.has_alpha(old) and not codecs.has_alpha(new):
        yield "transparency"
    if new.components[0].bits < old.components[0].bits:
        yield f"{old.components[0].bits}-bit depth (it is now {new.components[0].bits}-bit)"
    if new.chroma_width(4) * new.chroma_height(4) < old.chroma_width(4) * old.chroma_height(4):
        yield f"some chroma resolution (it is now {new.name})"

"""Which encoder gives a picture back in the codec that it came in, and with which options."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import av

from uncast.video import hdr
from uncast.video.reading import Clip

QUALITY = 85
ALPHA_BESIDE_FRAMES = ("matroska", "webm")
"""The containers that can hold the alpha of VP8 and VP9."""
BLU_RAY = {"h264", "hevc", "mpeg2video", "ac3", "eac3", "dts", "truehd", "pcm_bluray", "hdmv_pgs_subtitle"}

_TRANSPORTED = BLU_RAY | {"aac", "aac_latm", "mp2", "mp3", "opus", "dvb_subtitle"}
_NOT_IN_QUICKTIME = {"vp8", "vp9", "av1", "flac", "opus", "truehd"}
_ENCODERS = {
    "h264": "libx264",
    "hevc": "libx265",
    "vp8": "libvpx",
    "vp9": "libvpx-vp9",
    "av1": "libsvtav1",
    "prores": "prores_ks",
    "msmpeg4v3": "msmpeg4",
}
_STAND_INS = ["libx264", "libvpx-vp9", "libsvtav1", "prores_ks"]
_QUANTISED = ("mjpeg", "mpeg1video", "mpeg2video", "mpeg4", "msmpeg4", "msmpeg4v2", "wmv1", "wmv2", "h263", "speedhq")
"""Their quality is a quantiser from 1 to 31."""
_OF_FIXED_QUALITY = ("dnxhd", "dvvideo", "cfhd")
_PRORES_PROFILES = {"Proxy": "proxy", "LT": "lt", "Standard": "standard", "4444": "4444", "XQ": "4444xq"}
_DNXHD_MEGABITS = {
    **{1235: 175, 1237: 115, 1238: 175, 1253: 36, 1256: 350},  # 1080p
    **{1241: 185, 1242: 120, 1243: 185},  # 1080i
    **{1250: 90, 1251: 90, 1252: 60},  # 720p
    **{1244: 120, 1258: 42, 1259: 63, 1260: 80},  # Thin rasters
}
"""By the compression id in each frame's header. FFmpeg's encoder can be told the id only through a bit rate."""
_DNXHD_ID = slice(40, 44)
_CAMCORDER_DATA = b"MDPM"
"""Marks the messages in which AVCHD keeps its date, exposure and place."""


@dataclass(frozen=True)
class Sample:
    """The start of a picture, which tells how it was encoded."""

    frame: Any
    packet: bytes
    codec: str
    profile: str
    is_lossless: bool
    orientation: int

    @classmethod
    def of(cls, path: Path) -> Self:
        with Clip(path) as clip:
            hdr.check_dolby_vision(clip.picture)
            clip.decoder.thread_count, clip.decoder.options = 1, {"export_side_data": "venc_params"}
            frame = clip.first_frame()
            profile, is_lossless = clip.picture.profile or "", _is_lossless(clip, frame)
            return cls(frame, clip.first_picture, clip.codec, profile, is_lossless, clip.orientation)


def _is_lossless(clip: Clip, frame: Any) -> bool:
    context = clip.picture.codec_context
    if clip.codec == "hevc":  # FFmpeg does not say, but x265 lists its settings in the stream.
        return b" lossless " in (context.extradata or b"") + clip.first_picture
    if clip.codec == "vp9" or context.profile in ("High 4:4:4 Predictive", "High 4:4:4 Intra"):
        quantisers = frame.side_data.get("VIDEO_ENC_PARAMS")
        return quantisers is not None and quantisers.qp == 0
    return bool(context.codec.lossless and not context.codec.lossy)


def takes(muxer: str, codec: str) -> bool:
    """False for the codecs that FFmpeg offers for a container, and refuses only once the writing has begun."""
    if muxer == "mpegts":
        return codec in _TRANSPORTED
    return muxer != "mov" or codec not in _NOT_IN_QUICKTIME


def candidates(sample: Sample) -> list[str]:
    """Encoders, the source's own first."""
    own = _ENCODERS.get(sample.codec, sample.codec)
    is_known = sample.codec in _ENCODERS or own in _QUANTISED + _OF_FIXED_QUALITY or sample.is_lossless
    names = [own] if is_known else []
    if sample.is_lossless:
        names.append("ffv1")
    if sample.codec == "vp9" and sample.frame.format.components[0].bits > 8:  # More players take it than deep H.264.
        names.append("libsvtav1")
    names += _STAND_INS
    return ["libx264rgb" if name == "libx264" and sample.frame.format.is_rgb else name for name in names]


def options(encoder: str, sample: Sample, quality: int | None) -> dict[str, str]:
    """A lossless picture stays lossless unless a quality is asked for."""
    is_lossless = sample.is_lossless and quality is None
    quality = quality or QUALITY
    crf = round(51 - 0.4 * quality)
    parameters = hdr.encoder_parameters(encoder, sample.frame)
    match encoder:
        case "libx264" | "libx264rgb":
            rate = {"qp": "0"} if is_lossless else {"crf": str(crf)}
            # Other messages of this type are the old encoder's, and would mislead decoders.
            messages = {"udu_sei": str(int(_CAMCORDER_DATA in sample.packet))}
            if sample.profile.endswith("Intra"):  # As cameras record for editing.
                rate["g"] = "1"
            return rate | messages | {"x264-params": _joined(parameters)}
        case "libx265":
            parameters |= {"log-level": "none", "lossless": str(int(is_lossless))}
            return {"crf": str(crf + 2), "dolbyvision": "0", "x265-params": _joined(parameters)}
        case "libsvtav1":
            os.environ.setdefault("SVT_LOG", "0")  # Its only way to be told to print nothing.
            return {"crf": str(crf + 5), "dolbyvision": "0", "svtav1-params": _joined(parameters)}
        case "libvpx-vp9":
            rate = {"lossless": "1"} if is_lossless else {"crf": str(crf + 5), "b": "0"}
            return rate | {"row-mt": "1", "cpu-used": "3"}
        case "libvpx":  # VP8 takes a quality only under a ceiling, and alpha only without hidden frames.
            return {"crf": str(max(4, crf - 9)), "b": "1000M", "qmax": str(crf + 10), "auto-alt-ref": "0"}
        case "prores_ks":
            usual = "4444" if has_alpha(sample.frame.format) else "hq"
            return {"profile": _PRORES_PROFILES.get(sample.profile, usual)}
        case "dnxhd" if sample.profile.startswith("DNXHR"):
            return {"profile": sample.profile.lower().replace(" ", "_")}
        case "dnxhd":
            return {"b": f"{_DNXHD_MEGABITS.get(int.from_bytes(sample.packet[_DNXHD_ID]), 0)}M"}
        case _ if encoder in _QUANTISED:
            quantiser = str(max(1, round((100 - quality) / 7.5)))
            return {"flags": "+qscale", "qmin": quantiser, "qmax": quantiser}
    return {}


def pixel_formats(encoder: str, layout: Any, muxer: str) -> list[Any]:
    """The encoder's nearest to `layout`, and then one that any frame size fits. None if FFmpeg only decodes it."""
    if layout.has_palette:  # The corrected colours would not fit it.
        layout = av.VideoFormat("bgra")
    try:
        offered = av.Codec(encoder, "w").video_formats
    except av.codec.codec.UnknownCodecError:
        return []
    if not offered:  # It takes any.
        return [layout]
    if encoder.startswith("libvpx") and muxer not in ALPHA_BESIDE_FRAMES:
        offered = [other for other in offered if not has_alpha(other)]
    whole = [other for other in offered if other.chroma_width(2) == other.chroma_height(2) == 2]
    return [av.codec.find_best_pix_fmt_of_list(some, layout, has_alpha(layout))[0] for some in (offered, whole) if some]


def has_alpha(layout: Any) -> bool:
    return any(component.is_alpha for component in layout.components)


def _joined(parameters: dict[str, str]) -> str:
    return ":".join(f"{name}={value}" for name, value in parameters.items())

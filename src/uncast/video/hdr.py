"""What a stream says of its HDR picture: the parts that still hold after a correction, and those that do not."""

import struct
from typing import Any

import numpy as np

from uncast.errors import UncastError

_MEASURED_ON_THE_OLD_PICTURE = {
    "DOVI_RPU_BUFFER": "the Dolby Vision layer",
    "DOVI_METADATA": "the Dolby Vision layer",
    "DYNAMIC_HDR_PLUS": "the HDR10+ layer",
    "DYNAMIC_HDR_VIVID": "the HDR Vivid layer",
}
"""By the type of a frame's side data."""
_PARAMETERS = {
    "libx264": ("mastering-display", "cll"),
    "libx265": ("master-display", "max-cll"),
    "libsvtav1": ("mastering-display", "content-light"),
}
_COMPATIBILITY = 7
"""In FFmpeg's AVDOVIDecoderConfigurationRecord, the byte that is 0 if only Dolby's decoder can show the picture."""


def check_dolby_vision(stream: Any) -> None:
    record = stream.codec_context.coded_side_data.get("dovi_conf")
    if record and not record[_COMPATIBILITY]:
        raise UncastError("Dolby Vision with no HLG, PQ or SDR picture under it (profile 5) is not supported")


def stale_layers(stream: Any, frame: Any) -> dict[str, str]:
    """The names of the layers that describe the old picture frame by frame, by the type of their side data."""
    types = {kind.name for kind in frame.side_data}
    if "dovi_conf" in stream.codec_context.coded_side_data:
        types.add("DOVI_METADATA")
    return {kind: name for kind, name in _MEASURED_ON_THE_OLD_PICTURE.items() if kind in types}


def encoder_parameters(encoder: str, frame: Any) -> dict[str, str]:
    """The mastering display (SMPTE ST 2086) and the light levels of `frame`, as the encoder takes them."""
    if encoder not in _PARAMETERS:
        return {}
    display_name, levels_name = _PARAMETERS[encoder]
    parameters = {}
    if (display := frame.side_data.get("MASTERING_DISPLAY_METADATA")) is not None:
        parameters[display_name] = _mastering_display(bytes(display), in_steps=encoder != "libsvtav1")
    if (levels := frame.side_data.get("CONTENT_LIGHT_LEVEL")) is not None:
        parameters[levels_name] = "{},{}".format(*struct.unpack_from("II", levels))
    return parameters


def _mastering_display(data: bytes, in_steps: bool) -> str:
    """From FFmpeg's AVMasteringDisplayMetadata: ten fractions. H.264 and HEVC count them in small whole steps."""
    numerators, denominators = np.frombuffer(data, np.int32, 20).reshape(10, 2).T
    values = numerators / denominators.clip(1)
    if in_steps:
        values = np.rint(values * ([50_000] * 8 + [10_000] * 2)).astype(int)
    red, green, blue, white, luminance = values.reshape(5, 2).tolist()
    parts = {"G": green, "B": blue, "R": red, "WP": white, "L": luminance[::-1]}
    return "".join(f"{name}({first},{second})" for name, (first, second) in parts.items())

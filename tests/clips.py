"""Small clips for the tests, and ways to look at them."""

import shutil
import subprocess
from fractions import Fraction

import av
import numpy as np
from conftest import require

from uncast.core.edit import Edit
from uncast.video.files import correct_video
from uncast.video.priority import open_encoder

HLG = {"colorspace": 9, "color_primaries": 9, "color_trc": 18}
PQ = HLG | {"color_trc": 16}


def pan(picture, count=40):
    return [picture[60:252, 3 * step : 3 * step + 256] for step in range(count)]


def write_clip(path, frames, codec="libx264", layout="yuv420p", options=None, **tags):
    """From RGB arrays of 8 or 16 bits, at uneven times."""
    tags = {"colorspace": 1, "color_range": 1, "color_primaries": 1, "color_trc": 1} | tags
    options = {"crf": "8"} if options is None and "lib" in codec else options
    with av.open(path, "w", container_options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as file:
        stream = file.add_stream(codec, 25, options=options)
        tags |= {"height": frames[0].shape[0], "width": frames[0].shape[1], "pix_fmt": layout}
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        open_encoder(stream.codec_context)
        for index, pixels in enumerate(frames):
            rgb_layout = "rgb24" if pixels.dtype == np.uint8 else "rgb48le"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), rgb_layout)
            frame = frame.reformat(
                format=layout,
                dst_colorspace={1: "ITU709", 6: "ITU601", 9: "BT2020"}[tags["colorspace"]],
                dst_color_range=tags["color_range"],
            )
            frame.pts, frame.time_base = index + index // 3, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def tool(name, *arguments):
    require(shutil.which(name), name)
    return subprocess.run([name, *map(str, arguments)], capture_output=True, check=True).stdout


def made(path, *options, size="128x96", seconds=0.4, sound=False):
    """FFmpeg's test pattern, written by the ffmpeg command with these options."""
    inputs = ["-f", "lavfi", "-i", f"testsrc=s={size}:d={seconds}"]
    inputs += ["-f", "lavfi", "-i", f"sine=d={seconds}:r=48000"] if sound else []
    tool("ffmpeg", "-v", "error", *inputs, *" ".join(map(str, options)).split(), path)
    return path


def corrected(source, output, edit=None, **options):
    """The names of what was left out. The default edit changes every frame a little."""
    return correct_video(source, output, output.suffix, edit or Edit(light=(1, 1, 1), warmth=5), **options)


def decoded(path):
    with av.open(path) as file:
        return list(file.decode(video=0))


def rgb(frame):
    """From 0 to 255, without rounding."""
    return frame.reformat(format="yuv444p16le").to_ndarray(format="rgb48le") / 257


def other_packets(path):
    """For each stream but the picture, its bytes and times."""
    with av.open(path) as file:
        picture, found = file.streams.best("video").index, {}
        for packet in file.demux():
            if packet.size and packet.stream.index != picture:
                time = None if packet.pts is None else round(float(packet.pts * packet.time_base), 2)
                found.setdefault(packet.stream.index, []).append((bytes(packet), time))
        return found

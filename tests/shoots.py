"""Small shoots to run the command on."""

import functools
import signal
import subprocess
import sys
import time
from datetime import datetime, timedelta

import av
import numpy as np
import PIL.Image
import skimage.data
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from uncast.colour.curves import SRGB

COMMAND = [sys.executable, "-m", "uncast"]
LAMP, SHADE = (1.35, 1.0, 0.5), (0.8, 1.0, 1.35)
_FRAMES = [(0, 0, 0.75), (1, 1, 0.7), (0.5, 0.5, 0.9), (1, 0, 0.6), (0.3, 0.8, 0.55)]
"""Where each framing lies down and across a room, and its share of each side."""


def visible(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if p.is_file() and not p.name.startswith("."))


def start(*arguments, **options):
    """The command in a process of its own that Ctrl-C reaches, as it does from a terminal."""

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    words = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(words, stderr=subprocess.PIPE, preexec_fn=hear_interrupts, **options)


def wait_until(condition, process=None):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.005)


@functools.cache
def room(name):
    """A public-domain or CC0 photo from scikit-image."""
    return getattr(skimage.data, name)()


def under(pixels, light):
    """A cast that owes nothing to the correction under test."""
    lit = SRGB.decode(pixels / 255) * light / max(light)
    return np.rint(SRGB.encode(lit) * 255).astype(np.uint8)


def framings(pixels):
    height, width = pixels.shape[:2]
    for down, across, share in _FRAMES:
        rows, columns = int(height * share), int(width * share)
        top, left = int((height - rows) * down), int((width - columns) * across)
        yield pixels[top : top + rows, left : left + columns]


def save(path, pixels, seconds=None, camera="Camera", shutter=None):
    """As a camera would, if `seconds` says when."""
    exif = PIL.Image.Exif()
    if seconds is not None:
        exif[Base.Model] = camera
        taken = datetime(2024, 6, 1, 12) + timedelta(seconds=seconds)
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if shutter:
        exposure = {Base.ExposureTime: IFDRational(shutter), Base.FNumber: IFDRational(4), Base.ISOSpeedRatings: 100}
        exif.get_ifd(IFD.Exif).update(exposure)
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, quality=95, exif=exif)
    return path


def clip(path, *shots):
    """H.264 at 25 frames a second, from a picture and a count of frames for each shot."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "ultrafast"}, width=128, height=96)
        for pixels, count in shots:
            small = np.asarray(PIL.Image.fromarray(pixels).resize((128, 96)))
            for _ in range(count):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(small)))
        file.mux(stream.encode())
    return path

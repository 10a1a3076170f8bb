"""How far the light of an HDR picture lies from that of the same scene in SDR, and print a Markdown table.

Usage: python benchmarks/hdr.py FOLDER, whose JPEGs are the scenes
"""

import sys
from collections import defaultdict
from pathlib import Path

import av
import colour
import numpy as np
from material import enlarged, header, row

import uncast
from uncast.colour import spaces
from uncast.colour.curves import HLG, PQ, SRGB
from uncast.video.frames import Picture

HEIGHT, WIDTH = 720, 1280
TO_SRGB = spaces.to_srgb(spaces.BT2020)
BT709_TAG, BT2020_TAG = 1, 9
CURVES = {"HLG": (HLG, 18), "PQ": (PQ, 16)}
"""With their numbers in ITU-T H.273."""


def in_hdr(linear, curve):
    """Stored values for light on a display, where 1 is diffuse white (ITU-R BT.2408)."""
    light = linear @ np.linalg.inv(TO_SRGB).T.astype(np.float32)
    if curve == HLG:
        light *= (linear @ spaces.LUMINANCE).clip(1e-6)[..., None] ** (1 / HLG.SYSTEM_GAMMA - 1)
    return curve.encode(light).clip(0, 1)


def with_highlights(linear):
    """What lies above 60% of white is stretched, up to four times white."""
    brightest = linear.max(axis=2, keepdims=True)
    return linear * (1 + 3 * ((brightest - 0.6) / 0.4).clip(0) ** 2)


def as_frame(stored, transfer=BT709_TAG):
    """As a 4:2:0 clip holds it: in 8 bits for SDR, and 10 for HDR."""
    is_sdr = transfer == BT709_TAG
    weights = colour.WEIGHTS_YCBCR["ITU-R BT.709" if is_sdr else "ITU-R BT.2020"]
    bits = 8 if is_sdr else 10
    codes = colour.RGB_to_YCbCr(stored, weights, out_bits=bits, out_legal=True, out_int=True)
    chroma = codes.reshape(HEIGHT // 2, 2, WIDTH // 2, 2, 3).mean(axis=(1, 3)).round()
    frame = av.VideoFrame(WIDTH, HEIGHT, "yuv420p" if is_sdr else "yuv420p10le")
    frame.colorspace = frame.color_primaries = BT709_TAG if is_sdr else BT2020_TAG
    frame.color_trc = transfer
    for plane, values in zip(frame.planes, (codes[..., 0], chroma[..., 1], chroma[..., 2]), strict=True):
        np.frombuffer(plane, np.uint8 if is_sdr else np.uint16).reshape(plane.height, -1)[:, : plane.width] = values
    return Picture(frame, by_blocks=True).image


def gaps(pixels):
    """Degrees from the SDR light, for each form of the scene."""
    linear = SRGB.decode(pixels / np.float32(255))
    photo, frame = uncast.estimate(pixels), uncast.estimate(as_frame(pixels / 255))
    yield "An SDR frame, from the SDR photo", uncast.angular_error(frame, photo)
    for name, (curve, transfer) in CURVES.items():
        stored = in_hdr(linear, curve)
        still = uncast.Image(np.rint(stored * 1023).astype(np.uint16), white=1023, curve=curve, matrix=TO_SRGB)
        yield f"{name} photo", uncast.angular_error(uncast.estimate(still), photo)
        yield f"{name} frame", uncast.angular_error(uncast.estimate(as_frame(stored, transfer)), frame)
        bright = as_frame(in_hdr(with_highlights(linear), curve), transfer)
        yield f"{name} frame with highlights", uncast.angular_error(uncast.estimate(bright), frame)


def main(folder):
    results = defaultdict(list)
    for path in sorted(folder.rglob("*.jpg")):
        for form, gap in gaps(enlarged(uncast.read(path).pixels, HEIGHT, WIDTH)):
            results[form].append(gap)
    header("Form", "Mean", "Worst", "Within 1°")
    for form, found in results.items():
        row(form, f"{np.mean(found):.2f}°", f"{max(found):.2f}°", f"{sum(gap < 1 for gap in found)} of {len(found)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

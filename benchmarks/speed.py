"""Time uncast and its peers in turn, and print a Markdown table.

Usage: python benchmarks/speed.py PEER_PYTHON [RAW_FILE]
PEER_PYTHON belongs to a venv with opencv-contrib-python-headless.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from material import UNCAST, clip, command, dng, in_turn, photo, shown, timed

import uncast

PEER = sys.argv[1], Path(__file__).with_name("peer.py")
RAWPY = """import sys, rawpy, tifffile
tifffile.imwrite(sys.argv[2], rawpy.imread(sys.argv[1]).postprocess(use_camera_wb=True, output_bps=16))"""
TRANSCODE = """import sys, av
with av.open(sys.argv[1]) as reader, av.open(sys.argv[2], "w") as writer:
    stream = writer.add_stream("libx264", 30, {"crf": "17"}, width=1920, height=1080)
    stream.codec_context.thread_type = reader.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in reader.decode(video=0):
        frame.pict_type = 0
        writer.mux(stream.encode(frame))
    writer.mux(stream.encode())"""


def row(work, peer, ours, theirs):
    print(f"| {work} | {shown(ours)} | {peer} | {shown(theirs)} | {theirs / ours:.2f}x |", flush=True)


def array(work, pixels, folder, calls=1, **options):
    np.save(folder / "pixels.npy", pixels)
    with subprocess.Popen([*PEER, "array", folder / "pixels.npy"], stdin=-1, stdout=-1, text=True, bufsize=1) as peer:

        def theirs():
            peer.stdin.write("\n")
            return float(peer.stdout.readline())

        ours = timed(lambda: uncast.correct(pixels, encoding="srgb", **options))
        turns = [lambda side=side: np.median([side() for _ in range(calls)]) for side in (ours, theirs)]
        row(work, "LearningBasedWB", *in_turn(*turns, rounds=21 if calls == 1 else 7))


def afresh(output, timer):
    """Each round writes a new file: the two sides replace one at different costs."""

    def seconds():
        output.unlink(missing_ok=True)
        return timer()

    return seconds


def main(folder):
    print("| Work | uncast | Peer | Its time | Our speed |\n|---|---|---|---|---|")
    large = photo(4000, 6000)
    array("24 MP 8-bit array", large, folder)
    array("The same, nine calls a turn", large, folder, 9)
    array("1080p array", photo(1080, 1920), folder)
    array("The same, nine calls a turn", photo(1080, 1920), folder, 9)
    array("24 MP with `local=True`", large, folder, local=True)
    array("24 MP 16-bit array", large * np.uint16(257), folder)

    def correct(source, output):
        return afresh(folder / output, command(UNCAST, "correct", source, "-o", folder / output))

    for name in ("in", "theirs"):
        (folder / name).mkdir()
    cv2.imwrite(str(folder / "in/0.jpg"), large[..., ::-1])  # The quality that the peer writes too.
    for index in range(1, 40):
        os.link(folder / "in/0.jpg", folder / f"in/{index}.jpg")
    loop = command(*PEER, "folder", folder / "in", folder / "theirs")
    row(
        "Forty 24 MP JPEGs, whole process",
        "imread, balance, imwrite",
        *in_turn(correct(folder / "in", "ours"), loop, rounds=1),
    )
    for raw in (dng(folder / "24MP.dng", 4000, 6000), *sys.argv[2:]):
        plain = afresh(folder / "theirs.tif", command(sys.executable, "-c", RAWPY, raw, folder / "theirs.tif"))
        row(
            f"{Path(raw).name} to 16-bit TIFF, whole process",
            "rawpy, tifffile",
            *in_turn(correct(raw, "raw.tif"), plain, rounds=5),
        )
    cv2.imwrite(str(folder / "small.jpg"), photo(480, 640)[..., ::-1])
    imports = command(sys.executable, "-c", "import numpy, onnxruntime")
    row(
        "One small JPEG, whole process",
        "`import numpy, onnxruntime`",
        *in_turn(correct(folder / "small.jpg", "s.jpg"), imports),
    )
    for name, noise in (("with sensor noise", 6), ("noise-free", 0)):
        plain = command(sys.executable, "-c", TRANSCODE, clip(folder / "a.mp4", 150, noise), folder / "theirs.mp4")
        times = in_turn(correct(folder / "a.mp4", "b.mp4"), plain, rounds=1)
        row(f"150 frames of 1080p H.264, {name}", "Decode and encode alone", *times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

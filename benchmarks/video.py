"""Time the tracker and whole clips beside their peers, and print rows for the speed page.

Usage: python benchmarks/video.py PEER_PYTHON [FRAMES]
PEER_PYTHON belongs to a venv with opencv-contrib-python-headless. FRAMES is each clip's length, 150 by default.
"""

import itertools
import statistics
import sys
import tempfile
from pathlib import Path

import av
from material import COMPARISON, UNCAST, clip, command, compared, header, in_turn, opencv, timed

import uncast

FRAMES = int(sys.argv[2]) if len(sys.argv) > 2 else 150
TRANSCODE = """import sys, av
with av.open(sys.argv[1]) as reader, av.open(sys.argv[2], "w") as writer:
    stream = writer.add_stream("libx264", 30, {"crf": "17"}, width=1920, height=1080)
    stream.codec_context.thread_type = reader.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in reader.decode(video=0):
        frame.pict_type = 0
        writer.mux(stream.encode(frame))
    writer.mux(stream.encode())"""


def tracker_row(source, folder):
    """The mean over a pan there and back, so that estimates and new tables count in full."""
    with av.open(source) as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in itertools.islice(file.decode(video=0), 60)]
    frames, tracker = frames + frames[::-1], uncast.Tracker()

    def ours():
        return statistics.mean(timed(lambda frame=frame: tracker.correct(frame))() for frame in frames)

    with opencv(sys.argv[1], frames[0], folder) as peer:

        def theirs():
            return statistics.mean(peer() for _ in frames)

        compared("1080p through `Tracker`, each frame", "LearningBasedWB", *in_turn(ours, theirs, rounds=3))


def clip_row(name, source, folder):
    ours = command(UNCAST, "correct", source, "-o", folder / "ours.mp4", "--overwrite")
    theirs = command(sys.executable, "-c", TRANSCODE, source, folder / "theirs.mp4")
    work = f"{FRAMES} frames of 1080p H.264, {name}, whole process"
    compared(work, "Decode and encode alone", *in_turn(ours, theirs, rounds=2))


def main(folder):
    header(*COMPARISON)
    noisy = clip(folder / "noisy.mp4", FRAMES)
    tracker_row(noisy, folder)
    clip_row("with sensor noise", noisy, folder)
    clip_row("noise-free", clip(folder / "clean.mp4", FRAMES, noise=0), folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

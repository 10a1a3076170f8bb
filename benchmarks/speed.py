"""Time uncast's Python calls and their peers in turn, and print a Markdown table.

Usage: python benchmarks/speed.py arrays PEER_PYTHON | ways | raw [RAW_FILE ...]
PEER_PYTHON belongs to a venv with opencv-contrib-python-headless.
"""

import io
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from material import UNCAST, command, dng, in_turn, photo, shown, timed

import uncast
from uncast.colour import spaces
from uncast.colour.curves import HLG

RAWPY = """import sys, rawpy, tifffile
tifffile.imwrite(sys.argv[2], rawpy.imread(sys.argv[1]).postprocess(use_camera_wb=True, output_bps=16))"""


def row(work, other, ours, theirs):
    print(f"| {work} | {shown(ours)} | {other} | {shown(theirs)} | {theirs / ours:.2f}x |", flush=True)


def correcting(source, **options):
    return timed(partial(uncast.correct, source, **options))


def against_opencv(work, pixels, folder, peer_python, calls=1, **options):
    np.save(folder / "pixels.npy", pixels)
    words = [peer_python, Path(__file__).with_name("peer.py"), "array", folder / "pixels.npy"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as peer:

        def theirs():
            peer.stdin.write("\n")
            return float(peer.stdout.readline())

        def median_of(side):
            return statistics.median(side() for _ in range(calls))

        turns = [partial(median_of, side) for side in (correcting(pixels, encoding="srgb", **options), theirs)]
        row(work, "LearningBasedWB", *in_turn(*turns, rounds=15 if calls == 1 else 7))


def arrays(folder, peer_python):
    large, frame = photo(4000, 6000), photo(1080, 1920)
    against_opencv("24 MP 8-bit array", large, folder, peer_python)
    against_opencv("The same with `local=True`", large, folder, peer_python, local=True)
    against_opencv("1080p array", frame, folder, peer_python)
    against_opencv("The same, nine calls a turn", frame, folder, peer_python, calls=9)
    against_opencv("24 MP 16-bit array", large * np.uint16(257), folder, peer_python)
    others = {
        "float32 sRGB": lambda: large / np.float32(255),
        "BGR view": lambda: large[..., ::-1].copy()[..., ::-1],
        "mirrored view": lambda: large[:, ::-1],
        "transposed view": lambda: large.swapaxes(0, 1),
        "Display P3": lambda: uncast.Image(large, matrix=spaces.to_srgb(spaces.DISPLAY_P3)),
        "16-bit HLG": lambda: uncast.Image(large * np.uint16(200), curve=HLG, matrix=spaces.to_srgb(spaces.BT2020)),
    }
    for name, make in others.items():
        row(f"24 MP {name}", "Our plain 8-bit array", *in_turn(correcting(make(), encoding="srgb"), correcting(large)))


def ways(folder):
    import torch

    def loop(call, batch):
        return timed(lambda: [call(pixels) for pixels in batch])

    wide = photo(300, 424)
    for name, batch in (
        ("200 images of 224 px", np.stack([wide[step % 76 :, step:][:224, :224] for step in range(200)])),
        ("4 images of 6 MP", np.stack([photo(2000, 3000)] * 4)),
    ):
        for call in (uncast.estimate, uncast.correct):
            times = in_turn(timed(partial(call, batch)), loop(call, batch), rounds=3)
            row(f"`{call.__name__}`, a batch of {name}", "A loop", *times)
    for name, pixels in (("224 px", photo(224, 224)), ("12 MP", photo(3000, 4000))):
        tensor = torch.from_numpy(pixels).permute(2, 0, 1).contiguous()
        row(f"{name} uint8 tensor", "The array", *in_turn(correcting(tensor), correcting(pixels)))
        PIL.Image.fromarray(pixels).save(path := folder / "photo.jpg", quality=90)
        by_path = timed(lambda path=path: uncast.write(uncast.correct(path), io.BytesIO()))
        row(
            f"{name} JPEG, bytes to bytes",
            "A path and `write`",
            *in_turn(correcting(path.read_bytes()), by_path, rounds=3),
        )
        cube = timed(partial(uncast.save_cube, pixels, folder / "look.cube"))
        row(f"{name} array to a `.cube`", "`correct`", *in_turn(cube, correcting(pixels), rounds=3))


def raw(folder, *files):
    output = folder / "result.tif"

    def afresh(timer):
        output.unlink(missing_ok=True)  # The two sides would replace a file at different costs.
        return timer()

    for source in (dng(folder / "24MP.dng", 4000, 6000), *files):
        sides = command(UNCAST, "correct", source, "-o", output), command(sys.executable, "-c", RAWPY, source, output)
        times = in_turn(*(partial(afresh, side) for side in sides), rounds=5)
        row(f"{Path(source).name} to 16-bit TIFF, whole process", "rawpy, tifffile", *times)


if __name__ == "__main__":
    print("| Work | uncast | Against | Its time | Our speed |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        {"arrays": arrays, "ways": ways, "raw": raw}[sys.argv[1]](Path(temporary), *sys.argv[2:])

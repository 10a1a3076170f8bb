"""Time uncast's calls and commands, in turn with any peer, and print a Markdown table.

Usage: python benchmarks/speed.py arrays PEER_PYTHON | ways | raw [RAW_FILE ...] | methods | files
PEER_PYTHON belongs to a venv with opencv-contrib-python-headless.
"""

import io
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from material import COMPARISON, UNCAST, command, compared, dng, header, in_turn, opencv, photo, row, shown, timed

import uncast
from uncast.colour import spaces
from uncast.colour.curves import HLG
from uncast.estimators.registry import METHODS

SIZES = {"224 px": (224, 224), "2.4 MP": (1265, 1897), "24 MP": (4000, 6000)}
RAWPY = """import sys, rawpy, tifffile
tifffile.imwrite(sys.argv[2], rawpy.imread(sys.argv[1]).postprocess(use_camera_wb=True, output_bps=16))"""


def correcting(source, **options):
    return timed(partial(uncast.correct, source, **options))


def against_opencv(work, pixels, folder, peer_python, calls=1, **options):
    def median_of(side):
        return statistics.median(side() for _ in range(calls))

    with opencv(peer_python, pixels, folder) as theirs:
        turns = [partial(median_of, side) for side in (correcting(pixels, encoding="srgb", **options), theirs)]
        compared(work, "LearningBasedWB", *in_turn(*turns, rounds=15 if calls == 1 else 7))


def arrays(folder, peer_python):
    header(*COMPARISON)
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
        compared(
            f"24 MP {name}", "Our plain 8-bit array", *in_turn(correcting(make(), encoding="srgb"), correcting(large))
        )


def ways(folder):
    import torch

    def loop(call, batch):
        return timed(lambda: [call(pixels) for pixels in batch])

    header(*COMPARISON)
    wide = photo(300, 424)
    for name, batch in (
        ("200 images of 224 px", np.stack([wide[step % 76 :, step:][:224, :224] for step in range(200)])),
        ("4 images of 6 MP", np.stack([photo(2000, 3000)] * 4)),
    ):
        for call in (uncast.estimate, uncast.correct):
            times = in_turn(timed(partial(call, batch)), loop(call, batch), rounds=5)
            compared(f"`{call.__name__}`, a batch of {name}", "A loop", *times)
    for name, pixels in (("224 px", photo(224, 224)), ("12 MP", photo(3000, 4000))):
        tensor = torch.from_numpy(pixels).permute(2, 0, 1).contiguous()
        compared(f"{name} uint8 tensor", "The array", *in_turn(correcting(tensor), correcting(pixels)))
        PIL.Image.fromarray(pixels).save(path := folder / "photo.jpg", quality=90)
        by_path = timed(lambda path=path: uncast.write(uncast.correct(path), io.BytesIO()))
        compared(
            f"{name} JPEG, bytes to bytes",
            "A path and `write`",
            *in_turn(correcting(path.read_bytes()), by_path, rounds=3),
        )
        cube = timed(partial(uncast.save_cube, pixels, folder / "look.cube"))
        compared(f"{name} array to a `.cube`", "`correct`", *in_turn(cube, correcting(pixels), rounds=3))


def raw(folder, *files):
    header(*COMPARISON)
    output = folder / "result.tif"

    def afresh(timer):
        output.unlink(missing_ok=True)  # The two sides would replace a file at different costs.
        return timer()

    for source in (dng(folder / "24MP.dng", 4000, 6000), *files):
        sides = command(UNCAST, "correct", source, "-o", output), command(sys.executable, "-c", RAWPY, source, output)
        times = in_turn(*(partial(afresh, side) for side in sides), rounds=5)
        compared(f"{Path(source).name} to 16-bit TIFF, whole process", "rawpy, tifffile", *times)


def methods(folder):
    photos = [photo(*size, "chelsea") for size in SIZES.values()]
    header("`estimate`", *SIZES)
    for method, local in [*((name, None) for name in METHODS if name not in ("as-shot", "none")), ("auto", True)]:
        calls = (partial(uncast.estimate, pixels, method, encoding="raw", local=local) for pixels in photos)
        row(f"`{method}`" + ", local" * bool(local), *map(shown, in_turn(*map(timed, calls), rounds=5)))


def files(folder):
    header("`uncast correct`, whole process", "0.3 MP", "12 MP")
    for name in ("JPEG.jpg", "PNG.png", "16-bit PNG.png", "16-bit TIFF.tif", "WebP.webp", "AVIF.avif", "HEIC.heic"):
        times = []
        for size in ((480, 640), (3000, 4000)):
            pixels = photo(*size, "chelsea")
            uncast.write(uncast.Image(pixels * np.uint16(257) if "16" in name else pixels), folder / name)
            correct = command(UNCAST, "correct", folder / name, "-o", folder / f"out {name}", "--overwrite")
            correct()  # It may have to compile the kernel.
            times.append(shown(correct()))
        row(Path(name).stem, *times)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (arrays, ways, raw, methods, files)}
    with tempfile.TemporaryDirectory() as temporary:
        parts[sys.argv[1]](Path(temporary), *sys.argv[2:])

"""Time the command on files and folders, as whole processes, and print a Markdown table.

Usage: python benchmarks/shoots.py small OTHER_SRC | large PEER_PYTHON | ways
OTHER_SRC is the src folder of the release to compare with. PEER_PYTHON belongs to a venv with
opencv-contrib-python-headless.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import PIL.Image
from material import command, in_turn, photo, shown

OURS = Path(__file__).parents[1] / "src"


def row(work, other, ours, theirs):
    print(f"| {work} | {shown(ours)} | {other} | {shown(theirs)} | {theirs / ours:.2f}x |", flush=True)


def copies(pixels, folder, count):
    folder.mkdir()
    PIL.Image.fromarray(pixels).save(folder / "0.jpg", quality=95)  # The quality that the peer writes too.
    for index in range(1, count):
        os.link(folder / "0.jpg", folder / f"{index}.jpg")
    return folder


def correct(source, scratch, *options, code=OURS, first_run=False):
    """Each round has an empty destination and, for a first run, an empty cache."""
    output, cache = scratch / "out", scratch / "cache"
    environment = "env", f"PYTHONPATH={code}", f"XDG_CACHE_HOME={cache}"
    timer = command(*environment, sys.executable, "-m", "uncast", "correct", source, "-o", output, *options)

    def seconds():
        for folder in (output, cache) if first_run else (output,):
            shutil.rmtree(folder, ignore_errors=True)
        return timer()

    return seconds


def warm_up(scratch):
    """The kernel is compiled once for each install, which the rows for folders leave out."""
    correct(copies(photo(3000, 4000), scratch / "warm", 1), scratch)()


def small(scratch, other):
    one = copies(photo(480, 640), scratch / "one", 1)
    for name, first_run in (("One small JPEG", False), ("The same, with an empty cache", True)):
        sides = (correct(one, scratch, code=code, first_run=first_run) for code in (OURS, other))
        row(name, "the other release", *in_turn(*sides))
    warm_up(scratch)
    many = copies(photo(224, 224, "chelsea"), scratch / "many", 3000)
    sides = (correct(many, scratch, "--warmth", 5, code=code) for code in (OURS, other))
    row("3,000 JPEGs of 224 px", "the other release", *in_turn(*sides, rounds=1))


def large(scratch, peer):
    warm_up(scratch)
    forty = copies(photo(4000, 6000), scratch / "forty", 40)
    (scratch / "theirs").mkdir()
    loop = command(peer, Path(__file__).with_name("peer.py"), "folder", forty, scratch / "theirs")
    row("Forty 24 MP JPEGs", "OpenCV: imread, balance, imwrite", *in_turn(correct(forty, scratch), loop, rounds=1))


def ways(scratch):
    """Each other way in, beside the plain command."""
    warm_up(scratch)
    for name, size in (("small", (480, 640)), ("24 MP", (4000, 6000))):
        file = copies(photo(*size), scratch / name, 1) / "0.jpg"
        piped = command("sh", "-c", '"$0" -m uncast correct - -o - < "$1"', sys.executable, file)
        row(f"A {name} JPEG through a pipe", "from a file", *in_turn(piped, correct(file.parent, scratch), rounds=3))
    shoot = copies(photo(1000, 1500), scratch / "shoot", 100)
    plain = correct(shoot, scratch)()
    for options in (["--consistent"], ["--report", scratch / "review.html"]):
        row(f"100 JPEGs of 1.5 MP with `{options[0]}`", "without", correct(shoot, scratch, *options)(), plain)


if __name__ == "__main__":
    print("| Work, whole process | uncast | Compared with | Its time | Our speed |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        {"small": small, "large": large, "ways": ways}[sys.argv[1]](Path(temporary), *sys.argv[2:])

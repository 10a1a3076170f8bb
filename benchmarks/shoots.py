"""Time the command on files and folders, as whole processes, and print a Markdown table.

Usage: python benchmarks/shoots.py small OTHER_SRC | large PEER_PYTHON | ways
OTHER_SRC is the src folder of the release to compare with. PEER_PYTHON belongs to a venv with
opencv-contrib-python-headless.
"""

import logging
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import boto3
import PIL.Image
from material import COMPARISON, command, compared, copies, header, in_turn, photo
from moto.server import ThreadedMotoServer

OURS = Path(__file__).parents[1] / "src"


def folder_of(pixels, folder, count):
    file = folder.with_name(f"{folder.name}.jpg")
    PIL.Image.fromarray(pixels).save(file, quality=95)  # The quality that the peer writes too.
    return copies(file, folder, count)


def uncast(scratch, code=OURS):
    """The command with a cache of its own. It keeps its bytecode, as an installed package does."""
    variables = f"PYTHONPATH={code}", f"XDG_CACHE_HOME={scratch / 'cache'}", f"PYTHONPYCACHEPREFIX={scratch / 'pyc'}"
    return "env", "-u", "PYTHONDONTWRITEBYTECODE", *variables, sys.executable, "-m", "uncast"


def correct(source, scratch, *options, code=OURS, first_run=False):
    """Each round has an empty destination and, for a first run, an empty cache."""
    output = scratch / "out"
    timer = command(*uncast(scratch, code), "correct", source, "-o", output, *options)

    def seconds():
        for folder in (output, scratch / "cache") if first_run else (output,):
            shutil.rmtree(folder, ignore_errors=True)
        return timer()

    return seconds


def warm_up(scratch):
    """A photo large enough to compile the kernel. That happens once for each install, so it has a row of its own."""
    one = folder_of(photo(4000, 6000), scratch / "24 MP", 1)
    correct(one, scratch)()
    first = correct(one, scratch, first_run=True)()
    compared("One 24 MP JPEG, with an empty cache", "the next time", first, correct(one, scratch)())
    return one


def small(scratch, other):
    one = folder_of(photo(480, 640), scratch / "one", 1)
    for name, first_run in (("One small JPEG", False), ("The same, with an empty cache", True)):
        sides = (correct(one, scratch, code=code, first_run=first_run) for code in (OURS, other))
        compared(name, "the other release", *in_turn(*sides))
    warm_up(scratch)
    many = folder_of(photo(224, 224, "chelsea"), scratch / "many", 3000)
    sides = (correct(many, scratch, "--warmth", 5, code=code) for code in (OURS, other))
    compared("3,000 JPEGs of 224 px", "the other release", *in_turn(*sides, rounds=1))


def large(scratch, peer):
    warm_up(scratch)
    forty = folder_of(photo(4000, 6000), scratch / "forty", 40)
    (scratch / "theirs").mkdir()
    loop = command(peer, Path(__file__).with_name("peer.py"), "folder", forty, scratch / "theirs")
    compared("Forty 24 MP JPEGs", "OpenCV: imread, balance, imwrite", *in_turn(correct(forty, scratch), loop, rounds=1))


@contextmanager
def bucket():
    """On moto's S3 server, which runs in this process."""
    logging.getLogger("werkzeug").disabled = True
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    os.environ.update(AWS_ACCESS_KEY_ID="testing", AWS_SECRET_ACCESS_KEY="testing", AWS_DEFAULT_REGION="us-east-1")
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", no_proxy="127.0.0.1")
    try:
        yield boto3.resource("s3").create_bucket(Bucket="photos")
    finally:
        server.stop()


def through_s3(folder, scratch, store):
    for path in folder.iterdir():
        store.upload_file(path, f"{folder.name}/{path.name}")
    timer = command(*uncast(scratch), "correct", f"s3://photos/{folder.name}", "-o", "s3://photos/out/")

    def seconds():
        store.objects.filter(Prefix="out/").delete()
        return timer()

    return seconds


def ways(scratch):
    """Each other way in, beside the plain command."""
    singles = {"small": folder_of(photo(480, 640), scratch / "small", 1), "24 MP": warm_up(scratch)}
    shoot = folder_of(photo(1000, 1500), scratch / "shoot", 100)
    with bucket() as store:
        for name, folder in singles.items():
            piped = command("sh", "-c", '"$@" < "$0"', folder / "0.jpg", *uncast(scratch), "correct", "-", "-o", "-")
            *others, plain = in_turn(piped, through_s3(folder, scratch, store), correct(folder, scratch), rounds=3)
            for way, seconds in zip(("through a pipe", "from S3 to S3 on this machine"), others, strict=True):
                compared(f"A {name} JPEG {way}", "files", seconds, plain)
        plain = correct(shoot, scratch)()
        compared("100 JPEGs of 1.5 MP from S3 to S3", "files", through_s3(shoot, scratch, store)(), plain)
    for options in (["--consistent"], ["--report", scratch / "review.html"]):
        compared(f"The same files with `{options[0]}`", "without", correct(shoot, scratch, *options)(), plain)


if __name__ == "__main__":
    header(*COMPARISON)
    with tempfile.TemporaryDirectory() as temporary:
        {"small": small, "large": large, "ways": ways}[sys.argv[1]](Path(temporary), *sys.argv[2:])

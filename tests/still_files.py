"""What the tests of still formats share."""

import io
import json
import shutil
import subprocess
import warnings

import numpy as np
from conftest import WARM, require

import uncast
from uncast.io import save

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".heic", ".jxl", ".bmp", ".gif"]
WITH_EXIF = SUFFIXES[:7]


def corrected(source, target, method=WARM, **options):
    fixed = uncast.correct(source, method, **options)
    uncast.write(fixed, target)
    return fixed


def left_out(source, target):
    """Correct a file, and give what was named as left out."""
    return ", ".join(save(uncast.correct(source, WARM), target))


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        uncast.write(image if isinstance(image, uncast.Image) else uncast.Image(image), buffer, format=kind, **options)
    return buffer.getvalue()


def rewritten(data):
    """Correct a file's bytes. Gives the new bytes, and what was named as left out."""
    buffer = io.BytesIO()
    names = save(uncast.correct(uncast.read(data), WARM), buffer)
    return buffer.getvalue(), ", ".join(names)


def warmth(pixels):
    red, _, blue = np.asarray(pixels, float).reshape(-1, 3).mean(0)
    return red / blue


def all_tags(paths):
    """Each file's tags by group and name, from one run of exiftool."""
    require(shutil.which("exiftool"), "exiftool")
    output = subprocess.run(["exiftool", "-j", "-a", "-G1", "-n", "-e", "-u", *paths], capture_output=True).stdout
    found = {tags["SourceFile"]: tags for tags in json.loads(output)}
    return [found[str(path)] for path in paths]


def xmp(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()

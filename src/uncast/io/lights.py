"""Lights as files: JSON to apply later, and a picture to look at."""

import json
import os
from pathlib import Path

import numpy as np

from uncast.colour.curves import SRGB
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image, Metadata
from uncast.errors import naming
from uncast.io.atomic import write_bytes

MARK = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="uncast estimate --map"/>'
    b"</rdf:RDF></x:xmpmeta>"
)
"""The XMP of a light's picture, which tells it from a photo that must not be replaced."""


def save_light(light: Illuminant, path: str | os.PathLike[str]) -> None:
    """Write a light with its colour space, so that it can be applied to photos in another."""
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in light.to_dict().items())
    with naming(path):
        write_bytes(Path(path), ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def load_light(path: str | os.PathLike[str]) -> Illuminant:
    with naming(path, "not a saved light"):
        return Illuminant.from_dict(json.loads(Path(path).read_bytes()))


def picture(light: Illuminant, height: int, width: int) -> Image:
    """The colour of the light at each place, in sRGB where the light's space is known."""
    colours = light.in_space().upsampled(height, width)
    return Image(np.rint(SRGB.encode(colours) * 255).astype(np.uint8), metadata=Metadata(xmp=MARK))

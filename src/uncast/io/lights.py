"""Lights as files: JSON to apply later, and a picture to look at."""

import json
import os
from pathlib import Path

import numpy as np

from uncast.colour.spaces import SRGB
from uncast.core.illuminant import Illuminant
from uncast.core.image import Image, Metadata
from uncast.errors import UncastError, naming
from uncast.io.atomic import write_bytes

FORMAT = 1
MARK = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="uncast estimate --map"/>'
    b"</rdf:RDF></x:xmpmeta>"
)
"""The XMP of a light's picture, which tells it from a photo that must not be replaced."""
_ARRAYS = ("weights", "confidence_map", "to_srgb")


def save_light(light: Illuminant, path: str | os.PathLike[str]) -> None:
    """Write a light with its colour space, so that it can be applied to photos in another."""
    arrays = {name: getattr(light, name) for name in _ARRAYS} | {"map": None if light.is_global else light.map}
    fields = {"format": FORMAT, **light.summary(), "rgb": light.rgb.tolist(), "encoding": light.encoding}
    fields |= {name: array.tolist() for name, array in arrays.items() if array is not None}
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    with naming(path):
        write_bytes(Path(path), ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def load_light(path: str | os.PathLike[str]) -> Illuminant:
    with naming(path, "not a saved light"):
        fields = json.loads(Path(path).read_bytes())
        if not isinstance(fields, dict) or "rgb" not in fields:
            raise UncastError('not a saved light: it has no "rgb"')
        if int(fields.get("format", FORMAT)) > FORMAT:
            raise UncastError(f"light format {fields['format']} needs a newer uncast")
        arrays = {name: np.array(fields[name], float) for name in _ARRAYS if fields.get(name) is not None}
        if "to_srgb" in arrays and not (
            arrays["to_srgb"].shape == (3, 3) and abs(np.linalg.det(arrays["to_srgb"])) > 0
        ):
            raise UncastError('"to_srgb" is not an invertible 3x3 matrix')
        confidence = None if fields.get("confidence") is None else float(fields["confidence"])
        grid = np.array(fields.get("map") or fields["rgb"], float)
        return Illuminant(grid, confidence=confidence, encoding=fields.get("encoding"), **arrays)


def picture(light: Illuminant, height: int, width: int) -> Image:
    """The colour of the light at each place, in sRGB where the light's space is known."""
    colours = light.in_space().upsampled(height, width)
    return Image(np.rint(SRGB.encode(colours) * 255).astype(np.uint8), metadata=Metadata(xmp=MARK))

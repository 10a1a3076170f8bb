"""Put a RAW file's pixels, colours and description together."""

from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from uncast.colour.camera import Camera, ToneCurve
from uncast.core.image import Image
from uncast.correction import matching
from uncast.errors import UncastError, naming
from uncast.io.containers.directories import Directory
from uncast.io.formats.raw import colours, demosaicing, description, libraw, repacking, saturation
from uncast.io.formats.raw.dng import Code, Dng
from uncast.io.formats.raw.opcodes import FULL


def levels(path: Path) -> tuple[int, int]:
    """The sensor's black and white levels."""
    with naming(path):
        return libraw.with_unpacked(path.read_bytes(), lambda raw: (min(raw.black_level_per_channel), raw.white_level))


def read(file: IO[bytes]) -> Image:
    """Upright linear sensor RGB, not balanced, with black at 0 and the clipping level at 65535.

    A monochrome sensor has no light to remove, so its picture comes developed.
    """
    data = file.read()
    first = description.first_directory(data)
    dng = Dng.of(data, first)
    decodable, stops = repacking.for_libraw(data, dng) if dng else (data, 0)
    exposure = stops + (dng.exposure if dng else 0)
    return libraw.with_unpacked(decodable, lambda raw: _image(raw, data, first, dng, exposure))


def _image(raw: Any, data: bytes, first: Directory, dng: Dng | None, exposure: float) -> Image:
    if raw.num_colors > 3:
        raise UncastError(f"four-colour sensors ({raw.color_desc.decode()}) are not supported")
    black, stated = max(raw.black_level_per_channel), saturation.stated_white(raw)
    if stated <= black:
        raise UncastError(f"the white level, {stated}, is not above the black level, {black}")
    white = saturation.true_white(raw, black, stated)
    # A lower clipping level must not make this frame brighter than its neighbours.
    exposure += float(np.log2((white - black) / (stated - black)))
    camera = Camera(colours.calibrations(raw, dng), ToneCurve(exposure))
    as_shot = colours.as_shot(raw, dng, camera)
    light = _daylight(camera) if as_shot is None else as_shot
    metadata = description.metadata(raw, data, first, dng)
    orientation = demosaicing.orientation(raw)
    pixels = demosaicing.demosaiced(raw, dng, white, light, _is_final(data, dng))
    if pixels.shape[2] == 1:
        table = np.rint(camera.tone.encode(np.linspace(0, 1, FULL + 1)) * FULL).astype(np.uint16)
        return Image(table[pixels[..., 0]], metadata=replace(metadata, format=""))
    image = Image(pixels, "raw", matrix=camera.to_srgb_under(light), as_shot=as_shot, metadata=metadata)
    if preview := colours.embedded_preview(raw, first, orientation):
        camera = matching.matched(camera, image, light, preview)
    return replace(image, camera=camera)


def _is_final(data: bytes, dng: Dng | None) -> bool:
    """Phase One's calibration, and black levels in a pattern larger than 2x2, are applied only as LibRaw demosaics."""
    if dng:
        return max(dng.sensor.numbers(Code.BLACK_LEVEL_REPEAT), default=1) <= 2
    return b"IIII" not in data[:32] and b"MMMM" not in data[:32]


def _daylight(camera: Camera) -> np.ndarray:
    to_srgb = camera.to_srgb_for(np.ones(3))
    return np.ones(3) if to_srgb is None else np.linalg.solve(to_srgb, np.ones(3)).clip(0.05)

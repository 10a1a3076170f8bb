"""Small DNG files whose right development is known."""

import io
import struct

import numpy as np
import tifffile

from uncast.colour.spaces import SRGB_TO_XYZ
from uncast.io.formats.raw.dng import Code

DAYLIGHT_MATRIX = np.array([[0.7034, -0.0804, -0.1014], [-0.442, 1.2564, 0.2058], [-0.0851, 0.1994, 0.5758]])
TUNGSTEN_MATRIX = np.array([[0.7546, -0.1435, -0.0929], [-0.3846, 1.1488, 0.2692], [-0.0332, 0.1209, 0.637]])
FROM_SRGB = DAYLIGHT_MATRIX @ SRGB_TO_XYZ / (DAYLIGHT_MATRIX @ SRGB_TO_XYZ).sum(axis=1)[1]
DAYLIGHT = FROM_SRGB.sum(axis=1)
ORIENTATION, BLACK_LEVEL, LINEAR_RESPONSE_LIMIT = 274, 50714, 50734


def ratios(values, kind="2i"):
    values = np.ravel(values)
    return kind, len(values), [part for value in values for part in (round(value * 100_000), 100_000)]


def block(data):
    return 7, len(data), data


def opcode_list(*opcodes):
    parts = [struct.pack(">4I", number, 0x01030000, 0, len(body)) + body for number, body in opcodes]
    return block(struct.pack(">I", len(parts)) + b"".join(parts))


def flat(level=0.2, light=DAYLIGHT, shape=(64, 96)):
    """What the sensor sees of a grey wall."""
    return np.full((*shape, 3), level) * light


def mosaic(sensor, pattern=((0, 1), (1, 2))):
    rows, columns = np.indices(sensor.shape[:2])
    return sensor[rows, columns, np.array(pattern)[rows % len(pattern), columns % len(pattern)]]


def pattern_tags(pattern):
    return {33421: ("H", 2, np.shape(pattern)), 33422: ("B", np.size(pattern), np.ravel(pattern).tolist())}


def dng(sensor, tags=None, *, black=512, white=16383, samples=None, preview=None, **options):
    """The bytes of a DNG. `sensor` is a mosaic, or (H, W, 3) for a linear DNG. A tag set to None is left out."""
    if samples is None:
        samples = np.rint(black + sensor.clip(0, 1) * (white - black)).astype(np.uint16)
    layout = {BLACK_LEVEL: ("H", 1, black), Code.WHITE_LEVEL: ("H", 1, white)}
    if sensor.ndim == 2:
        layout |= pattern_tags(((0, 1), (1, 2)))
        options |= {"photometric": "cfa"}
    else:
        count = sensor.shape[2]
        layout = {BLACK_LEVEL: ("H", count, [black] * count), Code.WHITE_LEVEL: ("H", count, [white] * count)}
        options |= {"photometric": "linear_raw", "planarconfig": "contig" if count > 1 else None}
    layout[Code.SUBFILE_TYPE] = ("I", 1, 0)
    about = {
        271: ("s", 0, "Test"),  # Make
        272: ("s", 0, "Camera"),  # Model
        50708: ("s", 0, "Test Camera"),  # UniqueCameraModel
        Code.DNG_VERSION: ("B", 4, (1, 4, 0, 0)),
        Code.COLOR_MATRIX_1: ratios(DAYLIGHT_MATRIX),
        Code.CALIBRATION_ILLUMINANT_1: ("H", 1, 21),
        Code.AS_SHOT_NEUTRAL: ratios(DAYLIGHT, "2I"),
    } | (tags or {})

    def listed(tags):
        return [(int(code), *tag) for code, tag in tags.items() if tag]

    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        if preview is not None:
            writer.write(preview, subfiletype=1, subifds=1, extratags=listed(about), metadata=None)
            about = {}
        writer.write(samples.squeeze(), extratags=listed(layout | about), metadata=None, **options)
    return file.getvalue()

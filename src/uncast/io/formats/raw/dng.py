"""What a DNG says that LibRaw does not pass on. The names and the maths are those of the DNG 1.7 specification."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from uncast.colour.camera import Calibration, as_rows
from uncast.colour.spaces import SRGB_TO_XYZ
from uncast.errors import UncastError
from uncast.io.containers import directories
from uncast.io.containers.directories import Directory
from uncast.io.limits import check_size


class Code(IntEnum):
    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS_PER_SAMPLE = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    STRIP_OFFSETS = 273
    ROWS_PER_STRIP = 278
    STRIP_BYTE_COUNTS = 279
    PLANAR_CONFIGURATION = 284
    PREDICTOR = 317
    TILE_WIDTH = 322
    TILE_LENGTH = 323
    TILE_OFFSETS = 324
    TILE_BYTE_COUNTS = 325
    SUB_IFDS = 330
    SAMPLE_FORMAT = 339
    DNG_VERSION = 50706
    BLACK_LEVEL_REPEAT = 50713
    BLACK_LEVEL = 50714
    WHITE_LEVEL = 50717
    DEFAULT_CROP_ORIGIN = 50719
    DEFAULT_CROP_SIZE = 50720
    COLOR_MATRIX_1 = 50721
    COLOR_MATRIX_2 = 50722
    CAMERA_CALIBRATION_1 = 50723
    CAMERA_CALIBRATION_2 = 50724
    ANALOG_BALANCE = 50727
    AS_SHOT_NEUTRAL = 50728
    AS_SHOT_WHITE_XY = 50729
    BASELINE_EXPOSURE = 50730
    PRIVATE_DATA = 50740
    CALIBRATION_ILLUMINANT_1 = 50778
    CALIBRATION_ILLUMINANT_2 = 50779
    ORIGINAL_RAW_FILE_DATA = 50828
    ACTIVE_AREA = 50829
    CAMERA_CALIBRATION_SIGNATURE = 50931
    PROFILE_CALIBRATION_SIGNATURE = 50932
    ROW_INTERLEAVE_FACTOR = 50975
    OPCODE_LIST_1 = 51008
    OPCODE_LIST_2 = 51009
    OPCODE_LIST_3 = 51022
    BASELINE_EXPOSURE_OFFSET = 51109
    PROFILE_GAIN_TABLE_MAP = 52525
    CALIBRATION_ILLUMINANT_3 = 52529
    CAMERA_CALIBRATION_3 = 52530
    COLOR_MATRIX_3 = 52531
    PROFILE_GAIN_TABLE_MAP_2 = 52544
    COLUMN_INTERLEAVE_FACTOR = 52547


_SENSOR_PHOTOMETRICS = (32803, 34892)  # A mosaic, and linear RAW.
_CALIBRATIONS = (
    (Code.CALIBRATION_ILLUMINANT_1, Code.COLOR_MATRIX_1, Code.CAMERA_CALIBRATION_1),
    (Code.CALIBRATION_ILLUMINANT_2, Code.COLOR_MATRIX_2, Code.CAMERA_CALIBRATION_2),
    (Code.CALIBRATION_ILLUMINANT_3, Code.COLOR_MATRIX_3, Code.CAMERA_CALIBRATION_3),
)
_LIGHT_SOURCES = {
    2850: (3, 17),  # Tungsten, standard light A
    2925: (16,),  # Warm white fluorescent
    3200: (24,),  # Studio tungsten
    3525: (15,),  # White fluorescent
    4150: (2, 14),  # Fluorescent, cool white fluorescent
    5000: (23,),  # D50
    5050: (13,),  # Day white fluorescent
    5500: (1, 4, 9, 18, 20),  # Daylight, flash, fine weather, standard light B, D55
    6400: (12,),  # Daylight fluorescent
    6500: (10, 19, 21),  # Cloud, standard light C, D65
    7500: (11, 22),  # Shade, D75
}
_KELVIN_OF = {source: kelvin for kelvin, sources in _LIGHT_SOURCES.items() for source in sources}
_PICTURES = {4: "the transparency mask", 8: "the depth map", 16: "the enhanced image", 0x10004: "the semantic masks"}
_BLOCKS = {
    Code.PRIVATE_DATA: "the maker notes",
    Code.ORIGINAL_RAW_FILE_DATA: "the embedded original",
    Code.PROFILE_GAIN_TABLE_MAP: "the local tone map",
    Code.PROFILE_GAIN_TABLE_MAP_2: "the local tone map",
}
_NUMBER_TYPES = {1: "u1", 3: "u2", 4: "u4", 5: "u4", 8: "i2", 9: "i4", 10: "i4", 11: "f4", 12: "f8"}
_RATIONAL_TYPES = (5, 10)


def reals(directory: Directory, code: int, count: int | None = None) -> np.ndarray | None:
    """A tag's values, if all are finite and there are as many as any `count` asks for."""
    tag = directory.tags.get(code)
    if tag is None or tag.kind not in _NUMBER_TYPES:
        return None
    with np.errstate(all="ignore"):
        values = np.frombuffer(tag.value, directory.order + _NUMBER_TYPES[tag.kind]).astype(float)
        if tag.kind in _RATIONAL_TYPES:
            values = values[::2] / values[1::2]
    return values if count in (None, len(values)) and np.isfinite(values).all() else None


@dataclass(frozen=True)
class Dng:
    pages: tuple[Directory, ...]
    """The first directory, then those under it."""
    index: int
    """Of the page with the sensor's data."""

    @classmethod
    def of(cls, data: bytes, first: Directory) -> Dng | None:
        """None for any other kind of RAW. Refuses a file that is too large or cut off."""
        if Code.DNG_VERSION not in first.tags:
            return None
        pages = (first, *(directories.parse(data, at) for at in first.numbers(Code.SUB_IFDS)[:64]))
        for page in pages:
            check_size(page.number(Code.WIDTH), page.number(Code.HEIGHT))
            starts = page.numbers(Code.STRIP_OFFSETS) + page.numbers(Code.TILE_OFFSETS)
            lengths = page.numbers(Code.STRIP_BYTE_COUNTS) + page.numbers(Code.TILE_BYTE_COUNTS)
            if any(start + length > len(data) for start, length in zip(starts, lengths, strict=False)):
                raise UncastError("the RAW data is cut off")
        is_main = [
            page.number(Code.PHOTOMETRIC) in _SENSOR_PHOTOMETRICS and not page.number(Code.SUBFILE_TYPE)
            for page in pages
        ]
        return cls(pages, is_main.index(True) if any(is_main) else 0)

    @property
    def first(self) -> Directory:
        return self.pages[0]

    @property
    def sensor(self) -> Directory:
        return self.pages[self.index]

    @property
    def active_area(self) -> tuple[slice, slice]:
        whole = [0, 0, self.sensor.number(Code.HEIGHT), self.sensor.number(Code.WIDTH)]
        top, left, bottom, right = self.sensor.numbers(Code.ACTIVE_AREA) or whole
        return slice(top, bottom), slice(left, right)

    @property
    def default_crop(self) -> tuple[int, int, int, int] | None:
        """Top, left, height and width, on the whole sensor."""
        origin, size = (reals(self.sensor, code, 2) for code in (Code.DEFAULT_CROP_ORIGIN, Code.DEFAULT_CROP_SIZE))
        if size is None:
            return None
        left, top = (0, 0) if origin is None else origin
        rows, columns = self.active_area
        return rows.start + round(top), columns.start + round(left), round(size[1]), round(size[0])

    @property
    def exposure(self) -> float:
        """The stops by which the picture is meant to be brighter than its values."""
        stops = [reals(self.first, code, 1) for code in (Code.BASELINE_EXPOSURE, Code.BASELINE_EXPOSURE_OFFSET)]
        return float(np.clip(sum(value[0] for value in stops if value is not None), -10, 10))

    @property
    def calibrations(self) -> tuple[Calibration, ...]:
        balance = reals(self.first, Code.ANALOG_BALANCE, 3)
        signatures = Code.CAMERA_CALIBRATION_SIGNATURE, Code.PROFILE_CALIBRATION_SIGNATURE
        is_for_this_profile = len({self.first.value(code) for code in signatures}) == 1
        found = {}
        for illuminant, model_code, body_code in _CALIBRATIONS:
            model, body = reals(self.first, model_code, 9), reals(self.first, body_code, 9)
            if model is None:
                continue
            from_xyz = model.reshape(3, 3)
            if body is not None and is_for_this_profile:
                from_xyz = body.reshape(3, 3) @ from_xyz
            if balance is not None:
                from_xyz = np.diag(balance) @ from_xyz
            if np.linalg.cond(from_xyz) < 1e3:
                kelvin = _KELVIN_OF.get(self.first.number(illuminant), 6500)
                found[kelvin] = Calibration(kelvin, as_rows(from_xyz @ SRGB_TO_XYZ))
        return tuple(found.values())

    @property
    def lost(self) -> list[str]:
        """The names of what a developed photo does not carry."""
        kinds = {page.number(Code.SUBFILE_TYPE) for page in self.pages}
        blocks = [name for code, name in _BLOCKS.items() if any(code in page.tags for page in self.pages)]
        return blocks + [name for kind, name in _PICTURES.items() if kind in kinds]

"""What a RAW file's numbers mean, and how its camera would show them."""

from dataclasses import dataclass

import numpy as np

from uncast.colour import temperature
from uncast.colour.curves import SRGB

type Rows = tuple[tuple[float, ...], ...]
"""A 3x3 matrix that can be hashed."""


def as_rows(matrix: np.ndarray) -> Rows:
    return tuple(map(tuple, matrix.tolist()))


@dataclass(frozen=True)
class ToneCurve:
    """From balanced sensor values, where 1 is clipped, to stored sRGB: an S that keeps black and white in place.

    The defaults show a tenth of the clipping level, where cameras meter, as 18% grey.
    """

    exposure: float = 0.0
    """In stops."""
    contrast: float = 1.5
    """The slope in the shadows, on logarithmic axes."""
    shoulder: float = 5.7
    """How strongly highlights are compressed (Schlick 1994)."""
    power: float = 1.0
    """Applied last. It moves the steepest part up or down the scale."""

    def shown(self, linear: np.ndarray) -> np.ndarray:
        """Linear light on the display."""
        gain = 2.0**self.exposure
        # Less exposure would turn clipped highlights grey, so the top of the range is lifted back to white.
        exposed = np.minimum(gain * linear + max(1 - gain, 0) * linear**8, 1)
        steep = exposed**self.contrast
        return (steep * (1 + self.shoulder) / (1 + self.shoulder * steep)) ** self.power

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return SRGB.encode(self.shown(linear))

    def decode(self, value: np.ndarray) -> np.ndarray:
        first_white = min(1, 2.0**-self.exposure)
        linear = np.linspace(0, 1, 4096) ** 2 * first_white
        return np.interp(value, self.encode(linear), linear).astype(value.dtype)


@dataclass(frozen=True)
class Calibration:
    """A camera's colours, as measured under one light."""

    kelvin: float
    from_srgb: Rows
    """From linear sRGB to sensor RGB, with no balance applied."""


@dataclass(frozen=True)
class Camera:
    calibrations: tuple[Calibration, ...] = ()
    """Empty for a sensor whose colours are unknown."""
    tone: ToneCurve = ToneCurve()
    style: Rows = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    """The maker's taste in colour, in linear sRGB. Each row sums to 1, so greys stay grey."""

    def to_srgb_for(self, srgb: np.ndarray) -> np.ndarray | None:
        """The matrix from sensor RGB to linear sRGB that holds under a light which is given in linear sRGB."""
        if not self.calibrations:
            return None
        matrices = [calibration.from_srgb for calibration in self.calibrations]
        return np.linalg.inv(np.tensordot(self.shares(srgb), matrices, 1))

    def to_srgb_under(self, sensor: np.ndarray) -> np.ndarray | None:
        """The same for a light in sensor RGB. Its temperature and the matrix depend on each other, so they iterate."""
        matrix = self.to_srgb_for(np.ones(3))
        if len(self.calibrations) > 1:
            for _ in range(6):
                matrix = self.to_srgb_for(matrix @ sensor)
        return matrix

    def shares(self, srgb: np.ndarray) -> np.ndarray:
        """How much each calibration counts under a light: linear in mireds between the two nearest (DNG 1.7)."""
        if len(self.calibrations) == 1:
            return np.ones(1)
        mireds = np.array([1e6 / calibration.kelvin for calibration in self.calibrations])
        order = mireds.argsort()
        light = 1e6 / temperature.kelvin_and_tint(srgb)[0]
        return np.array([np.interp(light, mireds[order], order == index) for index in range(len(order))])

"""How a camera RAW becomes a picture once it is balanced: a colour matrix, then a tone curve on each channel."""

import numpy as np

from uncast.colour import temperature
from uncast.colour.camera import Calibration, Camera, ToneCurve
from uncast.colour.spaces import SRGB_TO_XYZ

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_TO_CONES = _BRADFORD @ SRGB_TO_XYZ
_TYPICAL_SENSOR = np.array([[1.7, -0.6, -0.1], [-0.2, 1.55, -0.35], [0.0, -0.5, 1.5]])
"""Balanced sensor RGB to linear sRGB, for a camera whose own matrix is not known."""


def development(camera: Camera, light: np.ndarray) -> tuple[np.ndarray, ToneCurve]:
    """The matrix and the curve for which `curve.encode(clip(matrix @ balanced))` is stored sRGB.

    `light` is in sensor RGB. `balanced` has had it divided out, with green unchanged. The matrix keeps greys grey.
    """
    to_srgb = camera.to_srgb_under(light)
    if to_srgb is None:
        faithful = _TYPICAL_SENSOR
    else:
        matrices = [_balanced_to_srgb(calibration) for calibration in camera.calibrations]
        faithful = np.tensordot(camera.shares(to_srgb @ light), matrices, 1)
    return np.array(camera.style) @ faithful, camera.tone


def _balanced_to_srgb(calibration: Calibration) -> np.ndarray:
    """Undo the balance for the calibration's own light, convert, and adapt from that light to D65 (Lam 1985)."""
    from_srgb = np.array(calibration.from_srgb)
    white = temperature.light_at(calibration.kelvin)
    cone_gains = _TO_CONES.sum(axis=1) / (_TO_CONES @ white)
    adaptation = np.linalg.inv(_TO_CONES) @ np.diag(cone_gains) @ _TO_CONES
    return adaptation @ np.linalg.inv(from_srgb) @ np.diag(from_srgb @ white)

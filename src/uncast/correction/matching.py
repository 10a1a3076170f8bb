"""Give a RAW the look of its camera's own JPEG, by fitting a tone curve and a colour style to the embedded preview.

Ten numbers are fitted, each held near its default, so a frame with few tones or colours cannot give a wild look. None
of them can tint a grey: whatever balance the preview has is fitted apart, and thrown away.
"""

from collections.abc import Callable
from dataclasses import astuple, replace

import numpy as np

from uncast.colour.camera import Camera, ToneCurve, as_rows
from uncast.colour.curves import SRGB
from uncast.colour.spaces import LUMINANCE
from uncast.core import resampling
from uncast.core.image import Image
from uncast.correction.development import development

CELLS = 32
"""The pictures are compared on a grid of this many cells a side, so that lens corrections hardly misalign them."""
_SAMPLES = 4
_LEAST_CORRELATION = 0.8
"""Below this the preview shows something else: another crop, say, or a placeholder."""
_TOLERANCE = 0.02
"""The difference in stored sRGB that is expected of a flat cell. Cells that differ much more count for little."""
_TONE, _SATURATION, _MIXING, _BALANCE = slice(0, 4), 4, slice(5, 11), slice(11, 13)
_FREEDOM = np.array([1, 0.3, 1, 0.3, 0.5, *[0.1] * 6, 0.3, 0.3])
"""How far each parameter is expected to move."""
_EVIDENCE = 30
"""Neighbouring cells say the same thing, so all of them together count as this many measurements."""


def matched(camera: Camera, image: Image, light: np.ndarray, preview: Image) -> Camera:
    """`camera` with the look of `preview`, which shows `image` balanced for about `light`. Unchanged if it does not."""
    (height, width), (rows, columns) = image.pixels.shape[:2], preview.pixels.shape[:2]
    if abs(rows * width / (columns * height) - 1) > 0.04 or min(rows, columns) < CELLS:
        return camera
    sensor, sensor_spread = _cells(image)
    shown, shown_spread = _cells(preview)
    if preview.to_srgb is not None:
        shown = (shown @ preview.to_srgb.T).clip(0, 1)
    balanced, target = sensor * light[1] / light, SRGB.encode(shown)
    if not _shows_the_same(camera.tone.encode(balanced[:, 1]), SRGB.encode(shown @ LUMINANCE)):
        return camera
    is_monochrome = np.ptp(target, axis=1).max() < _TOLERANCE  # A black and white style is not imposed on a RAW.
    faithful, _ = development(camera, light)
    weights = (sensor.max(axis=1) < 0.95) / (1 + (sensor_spread**2 + shown_spread**2) / 0.05**2)

    def differences(parameters: np.ndarray) -> np.ndarray:
        red, blue = np.exp(parameters[_BALANCE])
        trial = _adjusted(camera, parameters)
        linear = (balanced * [red, 1, blue]) @ (np.array(trial.style) @ faithful).T
        if is_monochrome:
            linear = linear @ LUMINANCE[:, None]
        return trial.tone.encode(linear.clip(0, 1)) - target

    if not weights.any():
        return camera
    fitted = _adjusted(camera, _fit(differences, weights / weights.sum() * _EVIDENCE))
    return replace(fitted, style=camera.style) if is_monochrome else fitted


def _cells(image: Image) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's mean linear colour, and how uneven it looks."""
    linear = image.levels.decode(resampling.nearest(image.pixels, CELLS * _SAMPLES, CELLS * _SAMPLES))
    cells = linear.reshape(CELLS, _SAMPLES, CELLS, _SAMPLES, 3).swapaxes(1, 2).reshape(CELLS**2, -1, 3)
    return cells.mean(axis=1, dtype=float), np.sqrt(cells[..., 1]).std(axis=1)


def _shows_the_same(ours: np.ndarray, theirs: np.ndarray) -> bool:
    if min(ours.std(), theirs.std()) < _TOLERANCE / 2:  # A blank frame says nothing about a curve.
        return False
    return bool(np.corrcoef(ours, theirs)[0, 1] > _LEAST_CORRELATION)


def _adjusted(camera: Camera, parameters: np.ndarray) -> Camera:
    stops, *log_factors = parameters[_TONE].tolist()
    exposure, *shape = astuple(camera.tone)
    tone = ToneCurve(exposure + stops, *(np.exp(log_factors) * shape).tolist())
    mixing = np.zeros((3, 3))
    mixing[~np.eye(3, dtype=bool)] = parameters[_MIXING]
    mixing -= np.diag(mixing.sum(axis=1))
    style = np.eye(3) + mixing + np.expm1(parameters[_SATURATION]) * (np.eye(3) - LUMINANCE)
    return replace(camera, tone=tone, style=as_rows(style))


def _fit(differences: Callable[[np.ndarray], np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Gauss-Newton, with Cauchy's weights against outliers and a Gaussian prior about zero."""
    parameters = np.zeros(len(_FREEDOM))
    for round_number in range(10):
        now = differences(parameters)
        slopes = np.array([(differences(parameters + step) - now).ravel() for step in np.diag(_FREEDOM / 100)]) * 100
        scale = _TOLERANCE * max(1, 8 / 2**round_number)  # At first every cell is far off.
        trust = np.repeat(weights / (1 + (now**2).mean(axis=1) / scale**2), 3) / _TOLERANCE**2
        curvature = (slopes * trust) @ slopes.T + np.eye(len(parameters))
        step = np.linalg.solve(curvature, slopes @ (trust * now.ravel()) + parameters / _FREEDOM)
        parameters -= _FREEDOM * step / max(1, abs(step).max())
        if abs(step).max() < 0.02:
            break
    return parameters

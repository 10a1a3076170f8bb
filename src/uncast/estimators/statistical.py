"""Methods that need no training. Lengths are in pixels of a preview at most 512 wide."""

from dataclasses import dataclass, replace

import numpy as np

from uncast.core import resampling
from uncast.core.illuminant import NEUTRAL, Illuminant
from uncast.core.preview import Preview
from uncast.errors import UsageError


def _light(rgb: np.ndarray) -> Illuminant:
    """Neutral, with no confidence, where the picture held no evidence."""
    return Illuminant(rgb) if np.isfinite(rgb).all() and rgb.any() else replace(NEUTRAL, confidence=0.0)


def _valid(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(3, n): the values under `mask`, a channel to a row."""
    return np.stack([values[..., channel][mask] for channel in range(3)])


def _inner(mask: np.ndarray, margin: int) -> np.ndarray:
    """The pixels that are `margin` or more from any masked one."""
    return resampling.box(~mask, 2 * margin + 1, "edge") == 0


def _difference(values: np.ndarray, axis: int, order: int = 1) -> np.ndarray:
    """The central difference over two pixels, or the second difference. The border is mirrored."""
    padding = [(1, 1) if each == axis else (0, 0) for each in range(values.ndim)]
    padded = np.pad(values, padding, "reflect").swapaxes(0, axis)
    before, after = padded[:-2].swapaxes(0, axis), padded[2:].swapaxes(0, axis)
    return after - before if order == 1 else after + before - 2 * values


def _derivative(values: np.ndarray, order: int) -> np.ndarray:
    """The length of the gradient, or the Frobenius norm of the Hessian."""
    down, across = _difference(values, 0, order), _difference(values, 1, order)
    if order == 1:
        return np.sqrt(down**2 + across**2) / 2
    mixed = _difference(_difference(values, 0), 1)
    return np.sqrt(down**2 + across**2 + mixed**2 / 4)


def _check_percent(percent: float) -> None:
    if not 0 < percent <= 50:
        raise UsageError(f"percent must be above 0 and at most 50, not {percent:g}")


@dataclass(frozen=True)
class GreyEdge:
    """The Minkowski p-norm of each channel's Gaussian derivative (van de Weijer, Gevers and Gijsenij 2007).

    Order 0 gives grey world (p 1), shades of grey, white patch (p infinite) and, with a sigma, general grey world.
    """

    order: int = 0
    p: float = 1.0
    sigma: float = 0.0

    def __post_init__(self) -> None:
        if self.order not in (0, 1, 2) or not self.p >= 1 or not 0 <= self.sigma <= 100:
            raise UsageError("order must be 0, 1 or 2, p at least 1, and sigma from 0 to 100")

    def __call__(self, preview: Preview) -> Illuminant:
        values, mask = preview.pixels, preview.mask
        if self.sigma:  # Dividing by the blurred mask keeps holes from darkening their surroundings or making edges.
            weight = resampling.gaussian(mask, self.sigma)
            values = resampling.gaussian(preview.valid_pixels(), self.sigma) / np.maximum(weight, 1e-12)[..., None]
        if self.order:
            level, values, mask = values.max(), _derivative(values, self.order), _inner(mask, 1)
            values[values < 1e-5 * level] = 0  # The rounding errors of a flat picture are not edges.
        channels = _valid(values, mask)
        peaks = channels.max(axis=1, initial=0)
        if self.p == np.inf or not peaks.any():
            return _light(peaks)
        channels /= np.maximum(peaks, 1e-30)[:, None]
        powers = channels if self.p == 1 else np.maximum(channels, 1e-30 ** (1 / self.p)) ** self.p
        return _light(peaks * powers.mean(axis=1, dtype=np.float64) ** (1 / self.p))


@dataclass(frozen=True)
class PCA:
    """The main direction of the brightest and darkest `percent` of the pixels (Cheng, Prasad and Brown 2014)."""

    percent: float = 3.5

    def __post_init__(self) -> None:
        _check_percent(self.percent)

    def __call__(self, preview: Preview) -> Illuminant:
        colours = _valid(preview.pixels, preview.mask)
        if not colours.size:
            return _light(np.zeros(3))
        mean = colours.mean(axis=1)
        along = mean / mean.max() @ colours
        dark, bright = np.percentile(along, [self.percent, 100 - self.percent])
        chosen = colours[:, (along <= dark) | (along >= bright)].astype(np.float64)
        return _light(abs(np.linalg.eigh(chosen @ chosen.T).eigenvectors[:, -1]))


@dataclass(frozen=True)
class GreynessIndex:
    """The mean of the `percent` of pixels whose local contrast is most alike in all channels (Qian et al. 2019)."""

    percent: float = 0.1
    threshold: float = 1e-4

    def __post_init__(self) -> None:
        _check_percent(self.percent)

    def __call__(self, preview: Preview) -> Illuminant:
        pixels = preview.valid_pixels()
        pixels /= max(pixels.max(), 1e-30)
        window = max(3, round(max(pixels.shape) / 73)) | 1  # The paper's 7 px at full preview size.

        def contrast(plane: np.ndarray) -> np.ndarray:
            return 2 * _derivative(resampling.gaussian(plane, 0.5, radius=1), 1)

        red, green, blue = np.moveaxis(pixels, 2, 0).copy() + np.float32(1e-6)
        total = red + green + blue
        textured = np.logical_and.reduce([contrast(plane) > self.threshold for plane in (red, green, blue)])
        usable = _inner(preview.mask & (total > 0.0315), 2) & textured
        if not usable.any():
            return GreyEdge()(preview)
        index = np.hypot(contrast(np.log(red / total)), contrast(np.log(blue / total)))
        index = resampling.box(np.where(usable, index, index[usable].max()), window)
        # A thumbnail's share would be a handful of pixels, too few to average.
        count = min(max(round(index.size * self.percent / 100), 16), usable.sum())
        greyest = usable & (index <= np.partition(index[usable], count - 1)[count - 1])
        return _light(pixels[greyest].mean(axis=0))

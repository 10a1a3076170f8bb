"""Bring a network's coarse map of the light up to the picture's detail."""

import numpy as np

from uncast.core import resampling


def box_smoothed(cells: np.ndarray, height: int, width: int) -> np.ndarray:
    """MEM CNN's way: repeat the cells, then average over a box that is 50 px in a frame 325 px wide."""
    odd_side = round(25 * width / 325) * 2 + 1
    return resampling.box(resampling.nearest(cells, height, width), odd_side, "edge")


def along_edges(cells: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Upsample so that the light changes where `picture` does: the fast guided filter (He and Sun 2015).

    The guide is log brightness alone. Guided by colour, the map would copy the colours of objects and drain them.
    """
    brightness = picture[..., 0] + picture[..., 1] + picture[..., 2]
    mean = brightness.mean()
    guide = np.log(np.where(brightness > 0, brightness, mean) / mean + np.float32(0.03))
    coarse = resampling.resize(guide, *cells.shape[:2])[..., None]

    def local_mean(values: np.ndarray) -> np.ndarray:
        return resampling.gaussian(values, 1.0, 2)

    light = np.log(cells.transpose(2, 0, 1).copy()).transpose(1, 2, 0)  # All that follows is quicker in planes.
    mean_guide, mean_light = local_mean(coarse), local_mean(light)
    variance = local_mean(coarse * coarse) - mean_guide**2
    slope = (local_mean(coarse * light) - mean_guide * mean_light) / (variance + np.float32(0.05))
    offset = mean_light - slope * mean_guide
    slope, offset = (resampling.bilinear(local_mean(values), *guide.shape) for values in (slope, offset))
    return np.exp(slope * guide[..., None] + offset)

"""Bring a network's coarse map of the light up to the picture's detail."""

import cv2
import numpy as np


def box_smoothed(cells: np.ndarray, height: int, width: int) -> np.ndarray:
    """MEM CNN's way: repeat the cells, then average over a box that is 50 px in a frame 325 px wide."""
    repeated = cv2.resize(cells, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    side = max(1, round(50 * width / 325)) | 1
    return cv2.blur(repeated, (side, side), borderType=cv2.BORDER_REPLICATE)


def along_edges(cells: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Upsample so that the light changes where `picture` does: the fast guided filter (He and Sun 2015).

    The guide is log brightness alone. Guided by colour, the map would copy the colours of objects and drain them.
    """
    height, width = picture.shape[:2]
    brightness = cv2.transform(picture, np.ones((1, 3), np.float32))
    mean = brightness.mean()
    guide = np.log(np.where(brightness > 0, brightness, mean) / mean + np.float32(0.03))
    coarse = cv2.resize(guide, cells.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None]

    def local_mean(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (5, 5), 1.0, borderType=cv2.BORDER_REFLECT).reshape(values.shape)

    light = np.log(cells.clip(1e-3))
    mean_guide, mean_light = local_mean(coarse), local_mean(light)
    variance = local_mean(coarse * coarse) - mean_guide**2
    slope = (local_mean(coarse * light) - mean_guide * mean_light) / (variance + np.float32(0.05))
    slope, offset = (cv2.resize(local_mean(x), (width, height)) for x in (slope, mean_light - slope * mean_guide))
    return np.exp(slope * cv2.merge([guide] * 3) + offset)

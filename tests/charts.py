"""Photos of a colour chart, made up from its published colours."""

import io

import numpy as np
import PIL.Image
import PIL.ImageFilter

from uncast.colour.curves import SRGB
from uncast.estimators.chart.search import COLOURS

STEP = 40


def card(colours=None, gap=6):
    """The flat chart's reflectances, with a border half a step wide."""
    colours = SRGB.decode(COLOURS) if colours is None else colours
    picture = np.full((5 * STEP, 7 * STEP, 3), 0.02, np.float32)
    for index, colour in enumerate(colours):
        top, left = (np.array(divmod(index, 6)) * STEP + (STEP + gap) // 2).tolist()
        picture[top : top + STEP - gap, left : left + STEP - gap] = colour
    return picture


def placed(flat, background, step=30.0, degrees=0.0, tilt=(0.0, 0.0), centre=(0.5, 0.5)):
    """A linear scene with the card in it, and the (row, column) of its six greys. `tilt` is in degrees."""
    turn, (pitch, yaw) = np.radians(degrees), np.radians(tilt)
    spin = np.array([[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]])
    lean = np.array([[np.cos(pitch), 0, 0], [0, np.cos(yaw), 0], [np.sin(pitch) / 12, np.sin(yaw) / 12, 1]])
    row, column = np.multiply(centre, background.shape[:2])
    to_picture = np.array([[step, 0, row], [0, step, column], [0, 0, 1]]) @ spin @ lean
    places = np.dstack([*np.indices(background.shape[:2]), np.ones(background.shape[:2])]) @ np.linalg.inv(to_picture).T
    on_card = np.floor((places[..., :2] / places[..., 2:] + (2.5, 3.5)) * STEP).astype(int)
    is_card = ((on_card >= 0) & (on_card < flat.shape[:2])).all(axis=2)
    picture = background.astype(np.float32)
    picture[is_card] = flat[tuple(on_card[is_card].T)]
    greys = np.array([[1.5, across - 2.5, 1] for across in range(6)]) @ to_picture.T
    return picture, np.rint(greys[:, :2] / greys[:, 2:]).astype(int)


def photographed(linear, noise=1.5, blur=0.8, seed=0):
    """As a phone would store it: with a shoulder in each channel, blur, noise and JPEG's losses."""
    linear = linear.clip(0, 1)
    stored = PIL.Image.fromarray(np.rint(SRGB.encode(linear * 2 / (1 + linear)) * 255).astype(np.uint8))
    blurred = np.asarray(stored.filter(PIL.ImageFilter.GaussianBlur(blur)))
    noisy = blurred + np.random.default_rng(seed).normal(0, noise, blurred.shape)
    PIL.Image.fromarray(np.rint(noisy).clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=85)
    return np.asarray(PIL.Image.open(file))

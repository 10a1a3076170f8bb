"""Make the pictures in the docs from scikit-image's public-domain and CC0 photos. Needs the dev extra."""

import sys
from pathlib import Path

import numpy as np
import skimage.data

import uncast
from uncast.colour.curves import SRGB

DOCS = Path(__file__).parent
sys.path.append(str(DOCS.parent / "benchmarks"))
import prints  # noqa: E402

CAMERA = np.array([[1.7, -0.6, -0.1], [-0.2, 1.55, -0.35], [0.05, -0.55, 1.5]])
TUNGSTEN, WINDOW = np.array([1.32, 1, 0.62]), np.array([0.82, 1, 1.25])
SIDE = 300


def stored(linear):
    return np.rint(SRGB.encode(linear.clip(0, 1)) * 255).astype(np.uint8)


def with_cast(photo, gains):
    """As a camera would have rendered the photo with the wrong gains."""
    sensor = SRGB.decode(photo / 255) @ np.linalg.inv(CAMERA).T
    return stored((sensor * gains).clip(0, 1) @ CAMERA.T)


def between_two_lights(photo):
    share = np.interp(np.linspace(0, 1, photo.shape[1]), [0.3, 0.7], [0, 1])[:, None]
    return with_cast(photo, TUNGSTEN ** (1 - share) * WINDOW**share)


def under_water(photo):
    return stored(SRGB.decode(photo / 255) * [0.1, 0.6, 0.5] + [0.004, 0.09, 0.1])


def save(pixels, name, quality=85):
    uncast.write(uncast.Image(pixels), DOCS / name, quality=quality)


portrait = skimage.data.astronaut()
save(with_cast(portrait, TUNGSTEN), "sample.jpg", 88)
before = uncast.read(DOCS / "sample.jpg").pixels
save(np.hstack([before[:340], uncast.correct(before)[:340]]), "before-after.jpg")

cases = [
    (between_two_lights(portrait), True),
    (under_water(skimage.data.chelsea()), False),
    (prints.faded(portrait, np.random.default_rng(0)), False),
]
columns = [[photo, uncast.correct(photo, local=local)] for photo, local in cases]
save(np.hstack([np.vstack([photo[:SIDE, 30 : 30 + 400] for photo in column]) for column in columns]), "hard-casts.jpg")

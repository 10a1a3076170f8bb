"""Render rooms and table tops under mixed light, with the true light of every pixel.

Usage: python recipes/rooms.py OUTPUT COUNT PHOTOS...
Everyday photos of rooms have mixed light already, and nobody knows where. These have shading, soft shadows and bounce
that agree with what is in the picture. The photos in the given folders become their paintings and fabrics.
The output is laid out like MIMO.
"""

import sys
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
from tracing import traced

from uncast.training.simulation.lights import GREENER, WARMER

SIDE, TEXTURE = 64, 48
"""In pixels."""
WARM, GREEN = WARMER.numpy(), GREENER.numpy()
rng = np.random.default_rng(0)


def paint() -> np.ndarray:
    """A reflectance in sensor RGB: often near grey, or as warm as wood and beige walls are."""
    kind = rng.random()
    if kind < 0.5:
        hue = rng.normal(0, 0.035) * WARM + rng.normal(0, 0.01) * GREEN
    elif kind < 0.75:
        hue = rng.uniform(0.08, 0.7) * WARM + rng.normal(-0.02, 0.04) * GREEN
    else:
        hue = rng.normal(0, 0.35, 3)
    return np.exp(hue - hue.max()) * (rng.uniform(0.45, 0.85) if rng.random() < 0.6 else rng.uniform(0.04, 0.45))


def surface(photos: list[Path], patterned: float) -> np.ndarray:
    """A texture: plain paint, paint with a photo's pattern, or the photo itself."""
    kind = rng.random() / patterned
    if kind > 1:
        return np.broadcast_to(paint(), (TEXTURE, TEXTURE, 3))
    photo = PIL.Image.open(photos[rng.integers(len(photos))]).convert("RGB").resize((TEXTURE, TEXTURE))
    colours = (np.asarray(photo) / 255) ** 2.2 * 0.8 + 0.02
    grey = colours.mean(-1, keepdims=True)
    if kind < 0.45:
        return grey + 0.6 * (colours - grey)  # A sensor's colours are paler than a photo's.
    return (paint() * (grey / grey.mean()) ** rng.uniform(0.15, 0.7)).clip(0, 0.9)


def furniture(room: np.ndarray, count: int, largest: float) -> np.ndarray:
    """(count, 8): centre, half sizes, turn, and whether it is round. Most stand on the floor, and some hang."""
    things = np.zeros((count, 8))
    for thing in things:
        half = rng.uniform(0.15, 1, 3) * largest
        centre = rng.uniform([0, 0, 0.3], 1) * room
        is_round = rng.random() < 0.25
        if is_round:
            half[:] = half.min()
        centre[1] = half[1] + rng.uniform(0, 0.8) * (rng.random() < 0.25)
        turn = rng.uniform(0, np.pi)
        if not is_round and rng.random() < 0.25:  # A picture or a shelf on the far wall.
            half[2], centre[1:], turn = rng.uniform(0.02, 0.2), (rng.uniform(0.3, 0.8) * room[1], room[2]), 0
        thing[:] = *centre, *half, turn, is_round
    return things


def sources(room: np.ndarray, has_window: bool) -> np.ndarray:
    """(3, 10): centre, half sizes, the way that it faces, and how narrow its beam is."""
    lamps = np.zeros((3, 10))
    for lamp in lamps:
        centre = rng.uniform([0.05, 0.4, 0.05], 0.95) * room
        facing = rng.uniform([0.2, 0, 0.4], [0.8, 0.3, 1]) * room - centre
        narrowness = rng.choice([0, 0, 1, 3])
        lamp[:] = *centre, *[rng.uniform(0.04, 0.16)] * 3, *facing / np.linalg.norm(facing), narrowness
    if has_window:
        axis, side = [(0, 0), (0, 1), (2, 1), (2, 0)][rng.choice(4, p=[0.35, 0.35, 0.2, 0.1])]
        centre, half = rng.uniform([0.2, 0.45, 0.3], [0.8, 0.6, 0.8]) * room, rng.uniform([0.3, 0.4, 0.3], 1.1)
        centre[axis], half[axis] = abs(side * room[axis] - 0.03), 0.005
        lamps[0] = *centre, *half, *np.eye(3)[axis] * (1 - 2 * side), 1
    return lamps


def colours(has_window: bool) -> np.ndarray:
    """(3, 3): of the sources. A quarter of the scenes have one colour of light, or a rendered look would mean mixed."""
    if rng.random() < 0.25:
        return np.ones((3, 3))
    if not has_window and rng.random() < 0.5:
        return np.exp(rng.normal(0, 0.2, (3, 3)))
    warmths = np.array([0, *rng.uniform(0.35, 1.0) + rng.normal(0, 0.08, 2)])[:, None]
    return np.exp(warmths * WARM + rng.normal(0, 0.035) * warmths * GREEN)


def scene(photos: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    """Sensor RGB from 0 to 1, and the light at each pixel."""
    room, is_table = rng.uniform([3, 2.4, 3], [6.5, 3.4, 7]), rng.random() < 0.2
    things = furniture(room, rng.integers(6, 15), 0.45 if is_table else 0.75)
    walls = np.array([surface(photos, 0.35)] * 6)
    walls[2], walls[3], walls[rng.integers(6)] = surface(photos, 0.7), surface(photos, 0.1), surface(photos, 0.6)
    walls[[0, 1, 3, 4, 5]] *= rng.uniform(0.03, 0.5) if is_table else 1
    textures = np.concatenate([walls, [surface(photos, 0.75) for _ in things]])
    eye = rng.uniform([0.1, 0.35, 0.02], [0.9, 0.75, 0.15]) * room
    target = things[:, :3].mean(0) if is_table else rng.uniform([0.1, 0.1, 0.7], [0.9, 0.5, 1]) * room
    has_window = not is_table and rng.random() < 0.85
    lamps = sources(room, has_window)
    reflectance, lighting = traced(room, things, textures, lamps, eye, target, rng.uniform(0.3, 0.65), SIDE)

    shares = np.exp(rng.normal(0, 0.55, 3)) * [1, 0.55, 0.45 * (rng.random() < 0.5)]
    lighting *= (shares / (np.sqrt(lighting[..., 1]).mean((0, 1)) ** 2 + 1e-4))[:, None]
    coloured, white = (lighting * colours(has_window)).sum(2) + 1e-6, lighting.sum(2) + 1e-6
    pixels, light = reflectance * coloured, coloured / white
    pixels /= np.quantile(pixels, 0.97) * rng.uniform(1.1, 2) + 1e-6
    # A source in view has no reflectance, and is blown out.
    return np.where(reflectance.any(-1, keepdims=True), pixels.clip(0, 1), 1), light / light.max(-1, keepdims=True)


def main(output: Path, count: int, folders: list[str]) -> None:
    photos = sorted(path for folder in folders for path in Path(folder).glob("*.jpg"))
    for number in range(count):
        pixels, light = scene(photos)
        for name, picture in (("img", pixels), ("groundtruth", light), ("masks", np.ones_like(light))):
            path = output / "rooms" / name / f"{number:05}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(imagecodecs.png_encode(np.uint16(picture * 65535), level=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])

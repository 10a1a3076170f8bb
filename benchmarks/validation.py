"""Make the validation sets for the photo models: wrongly balanced renderings of scenes that they never train on.

Usage: python benchmarks/validation.py DATA OUTPUT
Writes casts, soft and mixed there, each with input/ and truth/, for `uncast bench`. The renderer imitates a raw
converter with real cameras' matrices, and shares no code with the training simulator.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
from scipy.interpolate import PchipInterpolator

import uncast
from uncast import datasets
from uncast.colour.spaces import SRGB
from uncast.core import resampling

MATRICES = {
    "Canon1D": "canon1d",
    "Canon5D": "canon5d",
    "Canon1DsMkIII": "canon_eos_1D_mark3",
    "Canon550D": "canon_eos_600D",
    "Canon600D": "canon_eos_600D",
    "FujifilmXM1": "fuji",
    "NikonD5200": "nikonD5200",
    "OlympusEPL6": "olympus",
    "PanasonicGX1": "panasonic",
    "SamsungNX2000": "samsung",
    "SonyA57": "sony",
}
PROPHOTO = np.array([[0.5293, 0.3301, 0.1406], [0.0984, 0.8735, 0.0281], [0.0169, 0.1177, 0.8654]])
CURVE = PchipInterpolator(
    [0, 0.005, 0.02, 0.05, 0.125, 0.25, 0.5, 0.75, 1], [0, 0.002, 0.022, 0.08, 0.26, 0.52, 0.805, 0.94, 1]
)
TUNGSTEN = np.array([0.47, 0, -0.58])
"""From daylight to 2850 K, in log sensor RGB."""
PRESETS = [2850, 3800, 5500, 6500, 7500]

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]


def render(
    sensor: np.ndarray, matrix: np.ndarray, keeps_hue: bool, contrast: float = 1, vivid: float = 1
) -> np.ndarray:
    """Balanced sensor RGB to 8-bit sRGB."""
    scene = np.minimum(sensor, 1) @ matrix.T
    grey = (scene @ [0.25, 0.65, 0.1])[..., None]
    scene = grey + (scene - grey) * vivid
    if keeps_hue:
        wide = (scene @ PROPHOTO.T).clip(0, 1)
        low, high = wide.min(-1, keepdims=True), wide.max(-1, keepdims=True)
        floor, top = CURVE(low) ** contrast, CURVE(high) ** contrast
        photo = (floor + (top - floor) * (wide - low) / (high - low + 1e-9)) @ np.linalg.inv(PROPHOTO).T
    else:
        photo = CURVE(scene.clip(0, 1)) ** contrast
    return np.rint(SRGB.encode(photo.clip(0, 1)) * 255).astype(np.uint8)


def reduced_jpeg(photo: np.ndarray) -> np.ndarray:
    large = photo.repeat(4, axis=0).repeat(4, axis=1)
    decoded = imagecodecs.jpeg8_decode(imagecodecs.jpeg8_encode(large, 90))
    return np.rint(resampling.resize(decoded, *photo.shape[:2])).astype(np.uint8)


def casts(data: Path, rng: np.random.Generator) -> Pairs:
    """200 images of each set, rendered with a random preset and with their measured light."""
    for name in ("colorchecker", "nus8", "cubeplus"):
        samples = datasets.load(data / name)
        cameras = np.array([sample.camera for sample in samples])
        lights = np.array([sample.light().rgb for sample in samples])
        lights /= lights[:, 1:2]
        for index in rng.choice(len(samples), 200, replace=False):
            own = np.log(lights[cameras == cameras[index]])
            warmth = own[:, 0] - own[:, 2]
            daylight = np.median(own[warmth < np.quantile(warmth, 0.6)], axis=0)
            kelvin = rng.choice(PRESETS)
            way = (1 / kelvin - 1 / 5400) / (1 / 2850 - 1 / 5400)
            fluorescent = (kelvin == 3800) * rng.random() * np.array([0.08, 0, 0.08])
            pixels = samples[index].preview(64).pixels.astype(float)
            pixels *= np.exp(rng.uniform(-1.3, -0.1)) / np.quantile(pixels[..., 1], 0.95)
            vivid, keeps_hue, contrast = (
                (rng.uniform(0.95, 1.2), rng.random() < 0.7, rng.uniform(0.95, 1.15))
                if rng.random() < 0.5
                else (1, True, 1)
            )
            look = np.loadtxt(data / f"colour-matrices/{MATRICES[cameras[index]]}.txt"), keeps_hue, contrast
            wrong = render(pixels / np.exp(daylight + way * TUNGSTEN + fluorescent), *look, vivid)
            yield reduced_jpeg(wrong), reduced_jpeg(render(pixels / lights[index], *look))


def soft(data: Path, rng: np.random.Generator) -> Pairs:
    """The same, blurred around the black holes: the thumbnails are sharper than any preview of a real photo."""
    for wrong, right in casts(data, rng):
        seen = np.float32(wrong.sum(-1) > 20)
        scale = (seen / (resampling.gaussian(seen, 0.8) + 1e-6))[..., None]
        yield tuple(np.uint8(resampling.gaussian(x * seen[..., None], 0.8) * scale) for x in (wrong, right))


def mixed(data: Path, rng: np.random.Generator) -> Pairs:
    """MIMO's real scenes, with daylight and a lamp where their two lights fall."""
    matrix = 0.6 * np.loadtxt(data / "colour-matrices/canon5d.txt") + 0.4 * np.eye(3)
    for sample in datasets.load(f"{data}/mimo:cameras=realworld"):
        light, pixels = sample.light(), sample.preview(256).pixels
        size, known = pixels.shape[:2], light.weights > 0
        measured = resampling.resize(np.where(known[..., None], light.map, light.rgb), *size)
        measured /= measured[..., 1:2]
        known = resampling.nearest(known, *size)
        chroma = np.log(measured[..., ::2])
        axis = np.linalg.svd(chroma[known] - chroma[known].mean(0), full_matrices=False)[2][0]
        place = resampling.gaussian(chroma @ axis, 1)
        share = np.interp(place, np.quantile(place[known], [0.03, 0.97]), [0, 1])[..., None]
        for balance in (-0.2, 0, 0.2, 0.5):
            lamp = np.exp(rng.uniform(0.6, 1.2) * TUNGSTEN)
            scene = pixels / measured
            scene *= np.exp(rng.uniform(-1, -0.3)) / np.quantile(scene[..., 1], 0.95)
            gains = (1 + (share if rng.random() < 0.5 else 1 - share) * (lamp - 1)) / np.exp(balance * TUNGSTEN)
            keeps_hue = rng.random() < 0.7
            yield render(scene * gains, matrix, keeps_hue), render(scene, matrix, keeps_hue) * known[..., None]


if __name__ == "__main__":
    for make in (casts, soft, mixed):
        for number, pair in enumerate(make(Path(sys.argv[1]), np.random.default_rng(0))):
            for side, picture in zip(("input", "truth"), pair, strict=True):
                path = Path(sys.argv[2], make.__name__, side, f"{number:03}.png")
                path.parent.mkdir(parents=True, exist_ok=True)
                uncast.write(uncast.Image(picture), path)

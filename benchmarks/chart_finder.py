"""How often the chart is found in made-up photos of it, and how often in photos without one.

Usage: python benchmarks/chart_finder.py finds|false FOLDER... [choose]
The folders hold everyday photos. `choose` takes other photos and other random draws, on which to set limits.
The patches come from measured spectra through a measured camera, and not from the colours that the finder holds.
"""

import sys
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import colour
import numpy as np
import PIL.Image
from material import header, row

import uncast
from uncast.colour.curves import SRGB
from uncast.estimators.chart import NoChart

sys.path.insert(0, "tests")
from charts import STEP, card, photographed, placed

CHOOSING = "choose" in sys.argv
SEED = 1 if CHOOSING else 2
TRIALS, PHOTOS_A_FOLDER = 25, 200
TILE, HEIGHT, WIDTH = 256, 512, 768
BANDS = np.arange(400, 701, 10)
PATCHES = np.array([patch[BANDS] for patch in colour.SDS_COLOURCHECKERS["BabelColor Average"].values()])
SENSOR = colour.MSDS_CAMERA_SENSITIVITIES["Nikon 5100 (NPL)"][BANDS]
DAYLIGHT = colour.SDS_ILLUMINANTS["D65"][BANDS]
LAMPS = [colour.SDS_ILLUMINANTS[name][BANDS] for name in ("A", "D50", "D75", "FL2", "FL11", "LED-B1", "LED-B4")]
SKINS = np.array([[0.6, 0.36, 0.27], [0.35, 0.19, 0.11], [0.12, 0.06, 0.04]])


@dataclass(frozen=True)
class Conditions:
    """A pair is a range to draw from."""

    step: tuple[float, float] = (25, 60)
    """Pixels from one patch to the next."""
    tilt: tuple[float, float] = (0, 25)
    blur: tuple[float, float] = (0.01, 0.03)
    """In steps."""
    noise: tuple[float, float] = (1, 3)
    """In 8-bit codes."""
    exposure: tuple[float, float] = (0.3, 0.7)
    glare: float = 0
    """The most light that a reflection adds, where white is 0.9."""
    falloff: float = 0
    """Stops from one end of the chart to the other."""
    is_coloured: bool = False
    has_finger: bool = False


PLAIN = Conditions()
CASES = {
    "Plain": PLAIN,
    "Tilted by 40° to 60°": replace(PLAIN, tilt=(40, 60)),
    "Patches 8 to 14 px apart": replace(PLAIN, step=(8, 14)),
    "Blurred by 6% to 12% of a patch": replace(PLAIN, blur=(0.06, 0.12)),
    "Noise of 8 to 16 codes": replace(PLAIN, noise=(8, 16)),
    "3 to 5 stops too dark": replace(PLAIN, exposure=(0.015, 0.06)),
    "White blown": replace(PLAIN, exposure=(1.2, 2)),
    "Glare": replace(PLAIN, glare=0.2),
    "Lit 2 stops less at one end": replace(PLAIN, falloff=2),
    "A coloured LED": replace(PLAIN, is_coloured=True),
    "A finger on a patch": replace(PLAIN, has_finger=True),
    "A little of each": Conditions((14, 30), (20, 45), (0.03, 0.06), (3, 7), (0.1, 0.9), 0.06, 1, True, True),
}


def photos_in(folder):
    folds = range(3, 11) if CHOOSING else (2,)
    return [path for path in sorted(folder.glob("*.jpg")) if zlib.crc32(path.name.encode()) % 10 + 1 in folds]


def recorded(lamp):
    """The patches and white in linear sRGB, from a camera that is set for daylight."""
    in_daylight = PATCHES * DAYLIGHT @ SENSOR / (DAYLIGHT @ SENSOR)
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"][BANDS]
    wanted = colour.XYZ_to_sRGB(PATCHES * DAYLIGHT @ observer / (DAYLIGHT @ observer[:, 1]), apply_cctf_encoding=False)
    to_srgb = np.linalg.lstsq(in_daylight, wanted)[0]
    seen = (np.vstack([PATCHES, np.ones(len(BANDS))]) * lamp @ SENSOR / (DAYLIGHT @ SENSOR) @ to_srgb).clip(0)
    return np.split(seen / seen[-1].max(), [24])


def lamp_for(case, rng):
    if not case.is_coloured:
        return LAMPS[rng.integers(len(LAMPS))]
    peak = np.exp(-(((BANDS - rng.uniform(450, 640)) / 25) ** 2))
    return DAYLIGHT / DAYLIGHT.sum() + rng.uniform(0.5, 2) * peak / peak.sum()


def flat_chart(case, patches, white, rng):
    flat = card(patches, gap=rng.integers(4, 11))
    places = np.dstack(np.indices(flat.shape[:2])) / STEP
    if case.has_finger:  # From the edge to the middle of a patch, which is a grey in half of the photos.
        line, column = rng.choice([1, 4]), rng.integers(1, 7)
        along = ((places[..., 0] - line) * np.sign(2.5 - line)).clip(0)
        flat[np.hypot(along, places[..., 1] - column) < 0.55] = rng.choice(SKINS) * white
    spot = np.linalg.norm(places - rng.uniform((1, 1), (4, 6)), axis=2, keepdims=True)
    flat += case.glare * np.exp(-((spot / 1.5) ** 2)) * white
    return flat * 2 ** (-case.falloff * places[..., 1:] / 7)[:, :: rng.choice([1, -1])]


def collage(paths, rng):
    """Small photos side by side, which keeps their detail."""
    count = HEIGHT * WIDTH // TILE**2
    tiles = [PIL.Image.open(path).convert("RGB").resize((TILE, TILE)) for path in rng.choice(paths, count)]
    return SRGB.decode(
        np.vstack([np.hstack(line) for line in np.reshape(tiles, (HEIGHT // TILE, -1, TILE, TILE, 3))]) / 255
    )


def trial(case, paths, rng):
    """A photo with the chart in it, and the same exposure of a mid-grey card."""
    patches, white = recorded(lamp_for(case, rng))
    step, exposure = rng.uniform(*case.step), rng.uniform(*case.exposure)
    tilt = rng.permutation([rng.uniform(*case.tilt) * rng.choice([1, -1]), rng.uniform(-15, 15)])
    centre = 0.5 + rng.uniform(-1, 1, 2) * (0.5 - 4.5 * step / np.array([HEIGHT, WIDTH])).clip(0)
    flat, room = flat_chart(case, patches, white, rng), collage(paths, rng) * white
    linear, _ = placed(flat, room, step, rng.uniform(0, 360), tilt, centre)
    blur = max(0.6, step * rng.uniform(*case.blur))
    photo = photographed(linear * exposure, rng.uniform(*case.noise), blur, rng.integers(1 << 30))
    return photo, photographed(np.tile(patches[21] * exposure, (16, 16, 1)), noise=0)


def chart_in(source):
    try:
        return uncast.estimate(source, chart=True)
    except NoChart:
        return None


def chroma(pixels):
    return np.hypot(*colour.XYZ_to_Lab(colour.sRGB_to_XYZ(pixels[8, 8] / 255))[1:])


def finds(folders):
    paths = [path for folder in folders for path in photos_in(folder)]
    header("Conditions", f"Found, of {TRIALS}", "Median chroma left in a grey card", "Worst")
    for number, (name, case) in enumerate(CASES.items()):
        trials = (trial(case, paths, np.random.default_rng([SEED, number, index])) for index in range(TRIALS))
        left = [chroma(uncast.correct(grey, light)) for photo, grey in trials if (light := chart_in(photo))]
        row(name, len(left), f"{np.median(left):.1f}", f"{max(left, default=np.nan):.1f}")


def false(folders):
    for folder in folders:
        paths = photos_in(folder)[:PHOTOS_A_FOLDER]
        print(
            f"{folder.name}: found in {sum(chart_in(path) is not None for path in paths)} of {len(paths)}", flush=True
        )
    rng, found = np.random.default_rng(SEED), 0
    for _ in range(PHOTOS_A_FOLDER):  # As a paint box is: the chart's shape and its row of greys, with other colours.
        patches = recorded(DAYLIGHT)[0]
        patches[:18] = rng.permutation(patches[:18])
        found += chart_in(photographed(placed(card(patches), np.zeros((160, 220, 3)), 28)[0] * 0.6)) is not None
    print(f"charts with their colours shuffled: found in {found} of {PHOTOS_A_FOLDER}")


if __name__ == "__main__":
    {"finds": finds, "false": false}[sys.argv[1]]([Path(name) for name in sys.argv[2:] if name != "choose"])

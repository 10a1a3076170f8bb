"""Draws viewer.jpg. Run it from the repository's root, with the `dev` extra Chromium and its driver installed."""

import sys
import tempfile
from io import BytesIO
from pathlib import Path

import PIL.Image
import skimage.data

import uncast

sys.path.append("tests")
from browsers import launched
from viewing import viewing

CASTS = {"chelsea": (0.8, 1, 1.35), "astronaut": (1.3, 1, 0.55), "coffee": (0.9, 1.15, 1), "rocket": (1.25, 1, 0.65)}
FRAMINGS = ((0, 0, 1, 1), (0.08, 0.04, 0.92, 0.88), (0.16, 0.12, 1, 0.96))


def write_shoot(folder: Path) -> None:
    """A few framings of each sample photo, under a cast of its own."""
    folder.mkdir()
    for name, cast in CASTS.items():
        photo = PIL.Image.fromarray(uncast.correct(getattr(skimage.data, name)(), [1 / part for part in cast]))
        for number, shares in enumerate(FRAMINGS[: 3 if name == "chelsea" else 2], 1):
            box = [share * side for share, side in zip(shares, photo.size * 2, strict=True)]
            size = 3 * photo.width, 3 * photo.height
            photo.resize(size, PIL.Image.Resampling.LANCZOS, box).save(folder / f"{name}-{number}.jpg", quality=92)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, launched("chromium") as page:
        write_shoot(Path(scratch, "shoot"))
        with viewing(Path(scratch, "shoot")) as client:
            cats = [f"chelsea-{number}.jpg" for number in (1, 2, 3)]
            client.do("change", *cats, changes={"warmth": 10})
            page.resize(1400, 860)
            page.driver.get(f"{client.address}#{client.photos()[cats[0]]['id']}")
            page.count(".cell img[src]", 9)
            page.find("#stage")
            page.press("n")
            PIL.Image.open(BytesIO(page.driver.get_screenshot_as_png())).convert("RGB").save(
                "docs/viewer.jpg", quality=85
            )
            page.driver.get("about:blank")

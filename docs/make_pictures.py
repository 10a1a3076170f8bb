"""Make the pictures in the docs from scikit-image's public-domain and CC0 photos. Needs the dev extra and Chromium."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import skimage.data
from playwright.sync_api import expect, sync_playwright

import uncast
from uncast.colour.spaces import SRGB

DOCS = Path(__file__).parent
CAMERA = np.array([[1.7, -0.6, -0.1], [-0.2, 1.55, -0.35], [0.05, -0.55, 1.5]])
TUNGSTEN, SHADE, TUBE = (1.32, 1, 0.62), (0.76, 1, 1.42), (0.9, 1, 0.8)


def with_cast(name, gains):
    """As a camera would have rendered the photo with the wrong gains."""
    sensor = SRGB.decode(getattr(skimage.data, name)() / 255) @ np.linalg.inv(CAMERA).T
    return uncast.Image(np.rint(SRGB.encode(((sensor * gains).clip(0, 1) @ CAMERA.T).clip(0, 1)) * 255).astype("u1"))


uncast.write(with_cast("astronaut", TUNGSTEN), DOCS / "sample.jpg", quality=88)
before, after = uncast.read(DOCS / "sample.jpg").pixels, uncast.correct(DOCS / "sample.jpg").pixels
uncast.write(uncast.Image(np.hstack([before[:340], after[:340]])), DOCS / "before-after.jpg", quality=85)

with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
    folder = Path(temporary, "samples")
    for name in ("chelsea", "coffee", "astronaut", "rocket"):
        for light, gains in (("shade", SHADE), ("tungsten", TUNGSTEN), ("tube", TUBE)):
            uncast.write(with_cast(name, gains), folder / f"{light}-{name}.jpg")
    with subprocess.Popen([sys.executable, "-m", "uncast", "view", folder, "--no-browser"], stdout=-1) as server:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(server.stdout.readline().decode().strip())
        expect(page.locator("#strip img")).to_have_count(12, timeout=30_000)
        page.keyboard.press("ArrowRight")
        page.wait_for_timeout(1500)
        page.screenshot(path=DOCS / "viewer.jpg", quality=85)
        server.terminate()

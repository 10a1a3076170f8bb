"""How quickly the viewer answers with 2,000 photos. Run it from the repository's root, with Chromium and its driver.

The photo in view has 24 megapixels. The rest are small, and are being looked at in the background meanwhile.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

import PIL.Image
from material import header, row, shown, timed

sys.path.append("tests")
from browsers import launched
from viewing import viewing

PHOTOS = 2000
KEY_PRESS = """
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { ...arguments[0], bubbles: true }));
    document.body.getBoundingClientRect();  // Makes the browser lay the page out now.
    return (performance.now() - start) / 1000;
"""


def write_shoot(folder):
    sample = PIL.Image.open("docs/sample.jpg")
    sample.resize((6000, 4000)).save(folder / "0000.jpg", quality=90)
    sample.save(folder / "0001.jpg")
    for number in range(2, PHOTOS):
        os.link(folder / "0001.jpg", folder / f"{number:04}.jpg")


def median_row(title, measure, runs=7):
    row(title, shown(statistics.median(measure(run) for run in range(runs))))


def seconds(work, *arguments, **options):
    return timed(lambda: work(*arguments, **options))()


def open_page(page, address):
    page.driver.get(address)
    page.find("#stage")


with tempfile.TemporaryDirectory() as scratch, launched("chromium") as page:
    write_shoot(Path(scratch))
    page.resize(1400, 860)
    with viewing(Path(scratch)) as client:
        header("With 2,000 photos", "Median")
        row("Opening the page", shown(seconds(open_page, page, client.address)))
        photos = client.answer("/album")["album"]["photos"]
        names = [photo["name"] for photo in photos]
        after = f"/photos/{photos[0]['id']}/after?changes=%7B%22warmth%22:{{}}%7D"
        median_row("A slider's next picture", lambda run: seconds(client.answer, after.format(run)))
        median_row("The same at 100%", lambda run: seconds(client.answer, after.format(run) + "&size=full"), 3)
        median_row(
            "A change to all", lambda run: seconds(client.start, "change", *names, changes={"warmth": run + 1}), 3
        )
        median_row("The page's work for an arrow key", lambda _: page.run(KEY_PRESS, {"key": "ArrowRight"}))
        median_row("For sorting the filmstrip", lambda _: page.run(KEY_PRESS, {"key": "s"}), 4)
        median_row("For selecting all", lambda _: page.run(KEY_PRESS, {"key": "a", "ctrlKey": True}), 1)
        page.driver.get("about:blank")

"""How quickly the viewer answers with 2,000 photos. Run it from the repository's root, with Chromium and its driver.

The photo in view has 24 megapixels. The rest are small, and are being looked at in the background meanwhile.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import PIL.Image

sys.path.append("tests")
from browsers import launched
from viewing import viewing

PHOTOS = 2000
KEY_PRESS = """
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { ...arguments[0], bubbles: true }));
    document.body.getBoundingClientRect();  // Makes the browser lay the page out now.
    return performance.now() - start;
"""


def write_shoot(folder):
    sample = PIL.Image.open("docs/sample.jpg")
    sample.resize((6000, 4000)).save(folder / "0000.jpg", quality=90)
    sample.save(folder / "0001.jpg")
    for number in range(2, PHOTOS):
        os.link(folder / "0001.jpg", folder / f"{number:04}.jpg")


def milliseconds(work):
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def row(title, measure, runs=7):
    print(f"| {title} | {statistics.median(measure(run) for run in range(runs)):.0f} ms |", flush=True)


with tempfile.TemporaryDirectory() as scratch, launched("chromium") as page:
    write_shoot(Path(scratch))
    page.resize(1400, 860)
    with viewing(Path(scratch)) as client:
        print("| With 2,000 photos | Median |\n|---|---|")
        row(
            "Opening the page",
            lambda _: milliseconds(lambda: (page.driver.get(client.address), page.find("#stage"))),
            1,
        )
        photos = client.answer("/album")["album"]["photos"]
        names = [photo["name"] for photo in photos]
        after = f"/photos/{photos[0]['id']}/after?changes=%7B%22warmth%22:{{}}%7D"
        row("A slider's next picture", lambda run: milliseconds(lambda: client.answer(after.format(run))))
        row("The same at 100%", lambda run: milliseconds(lambda: client.answer(after.format(run) + "&size=full")), 3)
        row(
            "Saving a change to all",
            lambda run: milliseconds(lambda: client.start("change", *names, changes={"warmth": run + 1})),
            3,
        )
        row("The page's work for an arrow key", lambda _: page.run(KEY_PRESS, {"key": "ArrowRight"}))
        row("For sorting the filmstrip", lambda _: page.run(KEY_PRESS, {"key": "s"}), 4)
        row("For selecting all", lambda _: page.run(KEY_PRESS, {"key": "a", "ctrlKey": True}), 1)
        page.driver.get("about:blank")

"""The page, used as a person would use it, in Chromium and Firefox."""

import os

import pytest
from browsers import launched
from selenium.webdriver import Keys
from viewing import GREY, ODD_NAME
from viewing import client as client
from viewing import folder as folder

DROP = """
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of arguments[0]) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
"""
CONTROLS = """
    const controls = document.querySelectorAll(":is(button, select, input):enabled:not([tabindex='-1'])");
    return [...controls].filter((control) => control.checkVisibility());
"""
FOCUSED_IF_IN_SIGHT = """
    const { left, right, top, bottom } = document.activeElement.getBoundingClientRect();
    const uppermost = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    return document.activeElement.contains(uppermost) ? document.activeElement : null;
"""
SETTLED = "#stage[aria-busy=false]"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with launched(request.param) as page:
        yield page


@pytest.fixture
def page(browser, client):
    client.album()
    browser.errors.clear()
    browser.resize(1280, 800)
    browser.driver.get(client.address)
    browser.find(SETTLED)
    yield browser
    browser.driver.get("about:blank")  # A page that outlived its server would go on asking that port.
    assert not browser.errors


def test_adjusting_a_scene_undoing_and_reloading(page, client):
    assert [heading.text for heading in page.all(".scene")] == ["Scene 1 · 2 photos", "Scene 2 · 1 photo"]
    page.find(".scene").click()
    page.point("#warmth", 0.5).click_and_hold().move_by_offset(40, 0).release().perform()
    page.count(".edited", 2)
    page.press("END")
    page.find("#name", "c.jpg")
    page.find(SETTLED)
    found = client.reading("c.jpg")["light"]
    page.find("#kelvin").send_keys(Keys.LEFT * 3)
    mireds = round(1e6 / found["kelvin"]) + 3
    page.until(lambda: round(1e6 / client.edits().get("c.jpg", found)["kelvin"]) == mireds)
    saved = client.edits()
    assert saved["a.jpg"] == saved["b.jpg"] == {"warmth": pytest.approx(45, abs=3)}
    assert saved["c.jpg"]["tint"] == found["tint"]

    page.press("r", "a")
    page.count(".edited", 0)
    page.until(lambda: page.driver.current_url.endswith(client.photos()["c.jpg"]["id"]))
    page.driver.refresh()
    page.find("#name", "c.jpg")
    page.press("CONTROL+z", "CONTROL+z")
    page.find("#kelvin-value", f"{saved['c.jpg']['kelvin']:.0f} K")
    page.count(".edited", 3)
    assert client.edits() == saved
    page.press("CONTROL+SHIFT+z")
    page.count(".edited", 2)


def test_sorting_selecting_and_comparing_with_before(page, client):
    photos = client.photos()
    for keys, rank in (
        ("s", lambda name: photos[name]["confidence"]),
        ("SHIFT+s", lambda name: -photos[name]["change"]),
    ):
        page.press(keys)
        assert [cell.get_attribute("title") for cell in page.all(".cell")] == sorted(photos, key=rank)
    page.press("SHIFT+s", "HOME", "SHIFT+RIGHT")
    page.count(".cell[aria-pressed=true]", 2)
    page.point(".cell[title='c.jpg']", 0.5).key_down(Keys.CONTROL).click().key_up(Keys.CONTROL).perform()
    page.find("#export", "Export 3")
    page.press("ESCAPE")
    page.count(".cell[aria-pressed=true]", 1)

    def split():
        stage = page.find(SETTLED).rect
        return (page.find("#divider").rect["x"] - stage["x"]) / stage["width"]

    page.point(SETTLED, 0.25).click().key_down("b").perform()
    assert page.run("return getComputedStyle(document.querySelector('#stage')).getPropertyValue('--split')") == "100"
    page.press("b")
    assert split() == pytest.approx(0.25, abs=0.02)


def test_greys(page, client):
    page.press("g")
    page.find("#hint", "Click something grey")
    page.point("#stage", 0.05, 0.05).click().perform()
    page.find(".problem", "clipped")
    assert not page.all("#hint")[0].is_displayed()
    assert page.find(SETTLED) and not client.edits()
    page.press("l")
    page.find("#local[aria-pressed=true]")
    page.press("g")
    page.point("#stage", **GREY).click().perform()
    page.point("#stage", 0.3, 0.9).click().perform()
    page.count("#marks span", 2)
    regions = [pytest.approx(region, abs=1) for region in ([203, 177, 3, 3], [75, 228, 3, 3])]
    assert client.edits() == {"a.jpg": {"local": True, "region": regions}}
    page.press("ESCAPE", "m")
    assert page.find("#light").get_property("naturalWidth")


def test_methods_stay_current(page, client):
    page.press("END", "c")
    page.find("#name", "c.jpg")
    page.count("#methods [aria-busy=false]:enabled", 6)
    tile = page.find("#methods [value=pca] img")
    stale = tile.get_attribute("src")
    page.point("#strength", 0.25).click().perform()
    page.until(lambda: tile.get_attribute("src") != stale)
    tile.click()
    page.until(lambda: page.find("#method").get_property("value") == "pca")
    assert client.edits() == {"c.jpg": {"method": "pca", "strength": pytest.approx(0.5, abs=0.05)}}


def test_zooming_panning_and_aiming_by_keyboard(page, client):
    page.resize(400, 600)
    page.press("END", "z")
    page.until(lambda: page.find("#after").rect["width"] == 600)
    page.point("#stage", 0.5, 0.2).click_and_hold().move_by_offset(0, 40).move_by_offset(0, 60).release().perform()
    page.press(*["RIGHT"] * 6, "g", "ENTER")
    page.until(client.edits)
    stage = page.find("#stage").rect
    centre = [600 - stage["width"] / 2, stage["height"] / 2]
    assert client.edits() == {"c.jpg": {"region": [pytest.approx([centre[0] - 3, centre[1] - 3, 6, 6], abs=1.5)]}}


def test_adding_and_exporting(page, folder, photo):
    page.run(DROP, [["notes.jpg", list(b"hello")], [ODD_NAME, list(photo.read_bytes())]])
    page.find("#name", f"shoot / added/{ODD_NAME}")
    page.all("#files")[0].send_keys(str(photo))
    page.count(".cell", 5)
    (folder / "corrected").mkdir()
    (folder / "corrected/a.jpg").write_bytes(b"theirs")
    page.find("#export-all").click()
    page.find("#job-summary", "Exported 4 of 5")
    page.find("#conflict-text", "a.jpg is there already")
    page.find("#replace").click()
    page.find("#job-summary", f"Exported {folder / 'corrected/a.jpg'}")
    page.count("#messages .notice", 1)  # The good news has faded.
    page.find(".problem", "notes.jpg: not a supported image")
    page.find(".problem button").click()
    page.count(".problem", 0)
    page.press("ESCAPE")
    assert not page.all("#job")[0].is_displayed()


@pytest.mark.parametrize("size", [(320, 560), (900, 440)])
def test_the_keyboard_reaches_every_control_in_a_small_window(page, size):
    page.resize(*size)
    unreached = set(page.run(CONTROLS))
    assert len(unreached) > 20 and page.run("return document.documentElement.scrollWidth <= innerWidth")
    for _ in range(len(unreached) + 3):
        if unreached:
            page.press("TAB")
            unreached.discard(page.run(FOCUSED_IF_IN_SIGHT))
    assert not [control.get_attribute("id") for control in unreached]


def test_a_long_shoot_loads_only_the_thumbnails_in_view_and_its_export_can_be_cancelled(page, folder):
    for number in range(1997):
        os.link(folder / "a.jpg", folder / f"z{number:04}.jpg")
    page.driver.refresh()
    page.count(".cell", 2000)
    page.find(SETTLED)
    page.press("END")
    page.find(".cell[aria-current=true] img")
    assert len(page.all(".cell img[src]")) < 60
    page.press("SHIFT+e")
    page.find("#job-summary", " of 2000")
    page.find("#job-cancel").click()
    page.find("#job-summary", "Cancelled")

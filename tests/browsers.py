"""The system's own Chromium and Firefox, kept off the network, with the few gestures that the tests need."""

import os
import shutil
from contextlib import contextmanager

from conftest import require
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


def _program(*names):
    """Given to Selenium outright, so that it never looks for one to download."""
    found = next(filter(None, map(shutil.which, names)), None)
    require(found, names[0])
    return found


def _chromium():
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _program("chromium"), True
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in CHROMIUM_FLAGS + (["--no-sandbox"] if is_root else []):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = _program("firefox-esr", "firefox"), True
    options.add_argument("--headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


@contextmanager
def launched(name):
    with {"chromium": _chromium, "firefox": _firefox}[name]() as driver:
        yield Page(driver)


class Page:
    def __init__(self, driver):
        self.driver, self.errors = driver, []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, condition, what=""):
        return WebDriverWait(self.driver, 60, 0.1, [StaleElementReferenceException]).until(lambda _: condition(), what)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=""):
        """The first such element, once it is shown and holds `text`."""

        def shown():
            return next((each for each in self.all(selector) if each.is_displayed() and text in each.text), None)

        return self.until(shown, f"no {selector} with {text!r}")

    def count(self, selector, number):
        """Wait until there are so many."""
        script = "return document.querySelectorAll(arguments[0]).length"
        self.until(lambda: self.run(script, selector) == number, f"not {number} of {selector}")

    def press(self, *chords):
        """Each is a character or a name in `Keys`, after any modifiers: "CONTROL+z"."""
        actions = ActionChains(self.driver)
        for chord in chords:
            keys = [getattr(Keys, key, key) for key in chord.split("+")]
            for key in keys:
                actions.key_down(key)
            for key in reversed(keys):
                actions.key_up(key)
        actions.perform()

    def point(self, selector, x, y=0.5):
        """Actions that start with the pointer at shares of an element's width and height."""
        element = self.find(selector)
        offset = round((x - 0.5) * element.rect["width"]), round((y - 0.5) * element.rect["height"])
        return ActionChains(self.driver, duration=0).move_to_element_with_offset(element, *offset)

"""The viewer's server, and its page in headless Chromium."""

import http.client
import json
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import PIL.Image
import pytest
import skimage.data
from conftest import require
from playwright.sync_api import expect, sync_playwright

ODD_NAME = "<img src=x onerror=alert(1)>.jpg"


@pytest.fixture
def folder(tmp_path, photo):
    root = tmp_path / "album"
    root.mkdir()
    shutil.copy(photo, root / "a.jpg")
    PIL.Image.fromarray(skimage.data.coffee()).save(root / ODD_NAME)
    (root / "outside.jpg").symlink_to(photo)
    return root


@pytest.fixture
def address(folder):
    with subprocess.Popen(
        [sys.executable, "-m", "uncast", "view", folder, "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.fixture
def ask(address):
    def call(path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.read()

    return call


def test_only_its_own_page_and_folder(ask, address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert json.loads(ask("/album")[1])["photos"] == [ODD_NAME, "a.jpg"]
    assert ask("/album", Host="other.example")[0] == 403
    assert ask("/photos/0/export", "POST", Origin="http://other.example")[0] == 403
    assert ask("/photos/0/thumbnail", Sec_Fetch_Site="cross-site")[0] == 403
    assert ask("/../server.py")[0] == 404 and ask("/photos/2/before")[0] == 400
    assert ask("/photos/0/after?method=model.onnx")[0] == ask("/photos/0/after?strength=nan")[0] == 400


def test_uploads(ask, photo, folder):
    assert ask("/photos?name=big.jpg", "POST", Content_Length=str(1 << 30))[0] == 413
    status, message = ask("/photos?name=notes.jpg", "POST", b"hello")
    assert status == 400 and message.startswith(b"notes.jpg: not a supported image")
    assert json.loads(ask("/photos?name=../a.jpg", "POST", photo.read_bytes())[1]) == {"photo": 2, "name": "a.jpg"}
    assert json.loads(ask("/photos/2/export", "POST")[1])["output"] == str(folder / "corrected/a_2.jpg")


def test_the_page(address, folder, photo, run, tmp_path):
    require(shutil.which("chromium"), "chromium")
    originals = {path: path.read_bytes() for path in folder.iterdir()}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        page, problems = browser.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: address in request.url or problems.append(request.url))
        page.goto(address)
        expect(page.locator("#name")).to_have_text(f"album / {ODD_NAME}")
        expect(page.locator("#strip img")).to_have_count(2)
        page.keyboard.press("ArrowRight")
        expect(page.locator("#kelvin")).to_have_text(
            f"{json.loads(run('estimate', photo, '--json')[1])[0]['kelvin']} K"
        )

        def export(*options):
            with page.expect_response("**/export?*"):
                page.click("#export")
            assert run("correct", photo, "-o", tmp_path / "expected.jpg", *options)[0] == 0
            assert (folder / "corrected/a.jpg").read_bytes() == (tmp_path / "expected.jpg").read_bytes()

        page.fill("#strength", "0.8")
        page.fill("#warmth", "-15")
        page.click("#local")
        export("--strength", 0.8, "--warmth", -15, "--local")
        page.keyboard.press("m")
        expect(page.locator("#light")).to_be_visible()
        page.keyboard.press("r")
        page.keyboard.press("c")
        page.locator("#methods button", has_text="pca").click()
        export("-m", "pca")
        page.keyboard.press("g")
        box = page.locator("#stage").bounding_box()
        page.mouse.click(box["x"] + box["width"] * 200 / 256, box["y"] + box["height"] * 180 / 256)
        export("--region", "198,178,3,3")
        page.keyboard.press("Shift+A")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#origin")).to_have_text("From a grey point in a.jpg")
        page.evaluate(
            """bytes => { const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.jpg"));
            dispatchEvent(new DragEvent("drop", { dataTransfer })); }""",
            list(photo.read_bytes()),
        )
        expect(page.locator("#strip span")).to_have_count(3)
        with page.expect_response("**/after?*"):
            page.keyboard.press("s")
        confidences = [int(text.rstrip("%")) for text in page.locator("#strip span").all_inner_texts()]
        assert confidences == sorted(confidences)
        page.keyboard.press("Shift+E")
        expect(page.locator("#message")).to_contain_text("Exported 3 of 3")
        assert not problems and all(path.read_bytes() == data for path, data in originals.items())

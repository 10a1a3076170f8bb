"""What the viewer serves, and to whom."""

import json
import mimetypes
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from io import BytesIO

import numpy as np
import PIL.Image
import pytest
import tifffile
from conftest import difference
from viewing import Client, viewing
from viewing import client as client
from viewing import folder as folder

import uncast
from uncast.colour.curves import PQ, SRGB
from uncast.estimators.registry import METHODS


def test_the_command_serves_on_loopback_and_stops_at_ctrl_c(folder, tmp_path):
    command = [sys.executable, "-m", "uncast", "view", folder / "a.jpg", "--no-browser", "--edits", tmp_path / "e.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = Client(server.stdout.readline().strip())
            assert client.address.startswith("http://127.0.0.1:") and list(client.photos()) == ["a.jpg"]
            client.do("change", "a.jpg", changes={"warmth": 5})
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0 and list(json.loads((tmp_path / "e.json").read_text())["photos"]) == ["shoot/a.jpg"]


def test_only_its_own_page_and_folder(folder, photo):
    (folder / "outside.jpg").symlink_to(photo)
    (folder / "added").symlink_to(photo.parent)
    with viewing(folder) as client:
        assert list(client.photos()) == ["a.jpg", "b.jpg", "c.jpg"]
        first = f"/photos/{client.photos()['a.jpg']['id']}"

        def status(*arguments, **headers):
            return client.ask(*arguments, **headers)[0].status

        assert status("/album", Host="other.example") == 403
        assert status("/undo", "POST", Origin="http://other.example") == 403
        assert status(f"{first}/before", Sec_Fetch_Site="cross-site") == 403
        assert status("/../server.py") == status("/..%2Fserver.py") == status("/..%5Cserver.py") == 404
        assert status("/photos/0/before") == status(f"{first}/after?size=huge") == 400
        assert status("/photos?name=new.jpg", "POST", photo.read_bytes()) == 400
        assert status("/undo", "POST", Content_Length=str(1 << 30)) == 413
        for body in ("[1]", "{", '{"photos": 3}', '{"photos": [[]]}'):
            assert status("/reset", "POST", body) == 400


@pytest.mark.parametrize(
    "changes",
    [{"method": "model.onnx"}, {"mask": "b.jpg"}, {"light": "a.json"}, {"reference": "b.jpg"}, {"strength": np.nan}],
)
def test_the_page_can_name_no_file_and_no_wild_value(folder, changes):
    with viewing(folder) as client:
        with pytest.raises(uncast.UncastError, match=r"unknown|must be"):
            client.picture("a.jpg", **changes)
        with pytest.raises(uncast.UncastError, match=r"unknown|must be"):
            client.do("change", "a.jpg", changes=changes)
        assert not client.edits()


def test_scripts_are_scripts_whatever_the_system_says(folder, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    with viewing(folder) as client:
        assert client.ask("/main.js")[0].getheader("content-type").startswith("text/javascript")


def test_added_photos_are_kept_with_their_edits(folder, photo):
    with viewing(folder) as client:
        assert client.ask("/photos?name=big.jpg", "POST", Content_Length=str(1 << 30))[0].status == 413
        with pytest.raises(uncast.UncastError, match=r"^notes\.jpg: not a supported image"):
            client.answer("/photos?name=notes.jpg", "POST", b"hello")
        assert not (folder / "added").exists()
        for name, source in (("../a.jpg", photo), ("a.jpg", photo), ("a.jpg", folder / "c.jpg"), ("bare", photo)):
            client.answer(f"/photos?name={name}", "POST", source.read_bytes())
        client.do("change", "added/a_2.jpg", changes={"warmth": 9})
    with viewing(folder) as client:
        assert list(client.photos())[3:] == ["added/a.jpg", "added/a_2.jpg", "added/bare.jpg"]
        assert client.edits() == {"added/a_2.jpg": {"warmth": 9}}


def test_edits_of_a_read_only_folder_are_kept_elsewhere(folder, tmp_path, monkeypatch):
    with viewing(folder) as client:
        client.do("change", "a.jpg", changes={"warmth": 1})
    original = (folder / "uncast-edits.json").read_bytes()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(os, "access", lambda path, mode, **_: path != folder.resolve())
    with viewing(folder) as client:
        client.do("change", "b.jpg", changes={"warmth": 2})
    with viewing(folder) as client:
        assert client.edits() == {"a.jpg": {"warmth": 1}, "b.jpg": {"warmth": 2}}
    assert (folder / "uncast-edits.json").read_bytes() == original


def test_scenes_and_an_unreadable_file(folder):
    (folder / "d.jpg").write_bytes(b"not a photo")
    with viewing(folder) as client:
        a, b, c, d = client.photos().values()
        assert a["scene"] == b["scene"] != c["scene"] and a["change"] > 3
        assert d["error"] and d["scene"] is None
        with pytest.raises(uncast.UncastError, match=r"d\.jpg: not a supported image"):
            client.reading("d.jpg")


def test_a_folder_with_nothing_to_show_takes_photos(tmp_path, photo):
    empty = tmp_path / "empty"
    empty.mkdir()
    with viewing(empty) as client:
        assert not client.photos()
        (empty / "bad.jpg").touch()
        client.do("scan")
        assert client.photos()["bad.jpg"]["error"]
        client.answer("/photos?name=new.jpg", "POST", photo.read_bytes())
        assert client.photos()["added/new.jpg"]["scene"] == 1


def test_pictures_are_upright_and_match_the_library(tmp_path, warm):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = 6
    PIL.Image.fromarray(warm[:300]).save(tmp_path / "turned.png", exif=exif)
    expected = np.rot90(uncast.correct(tmp_path / "turned.png", warmth=30).pixels, -1)
    with viewing(tmp_path) as client:
        assert client.reading("turned.png")["size"] == [300, 512]
        assert difference(client.picture("turned.png", warmth=30), expected).mean() < 3
        assert client.picture("turned.png", size="thumbnail").shape == (160, 94, 3)
        assert client.picture("turned.png", "light", local=True).shape == (512, 300, 3)


@pytest.mark.parametrize("name", ["linear.tif", "pq.png"])
def test_hdr_is_shown_tone_mapped(tmp_path, balanced, name):
    linear = SRGB.decode(balanced[::2, ::2] / 255).astype(np.float32)
    linear[:20, :20], linear[:20, 20:40] = 30, 1.2
    if name == "pq.png":
        uncast.write(uncast.Image(np.rint(PQ.encode(linear) * 65535).astype(np.uint16), curve=PQ), tmp_path / name)
    else:
        tifffile.imwrite(tmp_path / name, linear, photometric="rgb")
    with viewing(tmp_path) as client:
        for show in ("before", "after"):
            shown = client.picture(name, show, method="none")
            assert difference(shown, balanced[::2, ::2])[24:].mean() < 6
            assert shown[10, 10, 1] > 250 and 200 < shown[10, 30, 1] < 245


def test_a_wide_gamut_photo_keeps_its_profile(files, tmp_path):
    shutil.copy(files / "camera-jpeg/Olympus_PEN_E-P3.jpg", tmp_path / "adobe.jpg")
    with viewing(tmp_path) as client:
        shown = client.answer(f"/photos/{client.photos()['adobe.jpg']['id']}/before?size=tile")
    assert PIL.Image.open(BytesIO(shown)).info["icc_profile"]
    assert np.allclose(uncast.read(shown).to_srgb, uncast.read(tmp_path / "adobe.jpg").to_srgb, atol=0.01)


def test_the_methods_on_offer_are_those_that_work(folder, shared):
    shutil.copy(shared / "faults/plain.dng", folder)
    with viewing(folder) as client:
        for name in ("a.jpg", "plain.dng"):
            working = []
            for method in METHODS:
                with suppress(uncast.UncastError):
                    client.picture(name, size="thumbnail", method=method)
                    working.append(method)
            reading = client.reading(name)
            assert reading["methods"] == working and len(set(reading["compared"]) & set(working)) == 6


def test_a_raws_swatch_is_the_lights_own_colour(shared, tmp_path):
    shutil.copy(shared / "faults/plain.dng", tmp_path)
    with viewing(tmp_path) as client:
        client.do("change", "plain.dng", changes={"kelvin": 6504, "tint": 9.7})
        assert min(client.reading("plain.dng")["swatch"]) > 0.97
        client.do("change", "plain.dng", changes={"method": "as-shot"})
        reading = client.reading("plain.dng")
    expected = uncast.Illuminant.from_kelvin(reading["light"]["kelvin"], reading["light"]["tint"]).in_space().rgb
    assert (
        uncast.angular_error(reading["swatch"], expected) < 1 < uncast.angular_error(reading["light"]["rgb"], expected)
    )


def test_a_file_that_changes_is_looked_at_again(client, folder):
    whole = (folder / "c.jpg").read_bytes()
    (folder / "c.jpg").write_bytes(whole[:2000])
    client.do("scan")
    assert client.photos()["c.jpg"]["error"]
    assert [problem.partition(":")[0] for problem in client.do("export", "c.jpg")["problems"]] == ["c.jpg"]
    (folder / "c.jpg").write_bytes(whole)
    client.do("scan")
    assert client.photos()["c.jpg"]["scene"] == 2


def test_like_problems_share_a_line_and_the_rare_one_comes_first(client, folder):
    for number in range(4):
        shutil.copy(folder / "a.jpg", folder / f"d{number}.jpg")
    (folder / "z.jpg").write_bytes(b"no photo")
    client.do("scan")
    rare, common = client.do("export", *client.photos(), editor="lightroom")["problems"]
    assert rare.startswith("z.jpg: ") and common.count(".jpg") == 5 and " and 2 more: Lightroom" in common

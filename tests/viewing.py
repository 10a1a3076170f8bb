"""A running viewer, a client for it, and a small shoot to show."""

import http.client
import json
import socket
import threading
import time
from contextlib import closing, contextmanager
from io import BytesIO
from urllib.parse import urlencode, urlsplit

import numpy as np
import PIL.Image
import pytest
import skimage.data
import uvicorn

import uncast
from uncast.viewer.album import Album
from uncast.viewer.server import application

ODD_NAME = "<img src=x onerror=alert(1)>.jpg"
GREY = {"x": 0.8, "y": 0.7}
"""A place on the astronaut's helmet."""


@pytest.fixture
def folder(tmp_path, warm):
    """Two framings of a warm portrait with a blown corner, and a coffee cup."""
    folder = tmp_path / "shoot"
    folder.mkdir()
    portrait = warm[::2, ::2].copy()
    portrait[:40, :40] = 255
    PIL.Image.fromarray(portrait).save(folder / "a.jpg", quality=90)
    PIL.Image.fromarray(portrait[8:, 16:]).save(folder / "b.jpg", quality=90)
    PIL.Image.fromarray(uncast.correct(skimage.data.coffee(), [0.7, 1, 1.4])).save(folder / "c.jpg")
    return folder


class Client:
    """Makes the requests that the page makes, naming photos by their names."""

    def __init__(self, address):
        self.address = address

    def ask(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc)
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        body = response.read()
        connection.close()
        return response, body

    def answer(self, path, method="GET", body=None):
        response, body = self.ask(path, method, body)
        if response.status != 200:
            raise uncast.UncastError(body.decode())
        return json.loads(body) if response.getheader("content-type") == "application/json" else body

    def album(self):
        """Once nothing is under way."""
        while (album := self.answer("/album")["album"])["unseen"] or (album["job"] and album["job"]["running"]):
            time.sleep(0.05)
        return album

    def photos(self):
        return {photo["name"]: photo for photo in self.album()["photos"]}

    def edits(self):
        return {name: photo["edit"] for name, photo in self.photos().items() if photo["edit"]}

    def start(self, command, *names, **fields):
        """The first name is the current photo's, and all are selected."""
        known = {photo["name"]: photo["id"] for photo in self.answer("/album")["album"]["photos"]}
        ids = [known[name] for name in names]
        body = {"photo": ids[0], "photos": ids} if ids else {}
        return self.answer(f"/{command}", "POST", json.dumps(body | fields))["album"]

    def do(self, command, *names, **fields):
        self.start(command, *names, **fields)
        return self.album()["job"]

    def reading(self, name):
        return self.answer(f"/photos/{self.photos()[name]['id']}")

    def picture(self, name, show="after", size="full", **changes):
        query = urlencode({"size": size, "changes": json.dumps(changes)})
        jpeg = self.answer(f"/photos/{self.photos()[name]['id']}/{show}?{query}")
        return np.asarray(PIL.Image.open(BytesIO(jpeg)).convert("RGB"))


@contextmanager
def viewing(path, output=None, edits=None):
    """The viewer on a free loopback port, in this process."""
    with socket.create_server(("127.0.0.1", 0)) as listener, closing(Album(path, output, edits)) as album:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        server = uvicorn.Server(uvicorn.Config(application(album, port), log_level="warning"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield Client(f"http://127.0.0.1:{port}/")
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def client(folder):
    with viewing(folder) as client:
        yield client

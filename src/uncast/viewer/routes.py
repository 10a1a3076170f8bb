"""The requests that the page makes."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from uncast.core.edit import Edit
from uncast.errors import UncastError, naming
from uncast.io.metadata.sidecar import EDITORS
from uncast.viewer import answers, editing, exporting, options
from uncast.viewer.album import Album
from uncast.viewer.photos import Photo

LARGEST_UPLOAD, LARGEST_COMMAND = 200 << 20, 4 << 20
PAGE = {path.name: path for path in (Path(__file__).parent / "page").iterdir()}
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
"""Not the system's, since a Windows registry may call a script plain text, and browsers then refuse to run it."""


class Command:
    """The body of a request that changes something."""

    def __init__(self, album: Album, body: bytes) -> None:
        self.album = album
        with naming("the request", "not JSON"):
            self.fields = dict(json.loads(body or "{}"))

    def field[T](self, name: str, kind: Callable[[Any], T], default: object = None) -> T:
        with naming(name, "missing or of the wrong kind"):
            return kind(self.fields.get(name, default))

    @property
    def photo(self) -> Photo:
        return self.album.photo(self.field("photo", str))

    @property
    def photos(self) -> list[Photo]:
        """In the album's order."""
        chosen = set(map(self.album.photo, self.field("photos", list)))
        return [photo for photo in self.album.photos.values() if photo in chosen]


COMMANDS: dict[str, Callable[[Album, Command], object]] = {
    "scan": lambda album, _: album.scan(),
    "change": lambda album, c: editing.change(album, c.photo, c.photos, options.checked(c.fields.get("changes"))),
    "grey": lambda album, c: editing.pick_grey(album, c.photo, c.photos, c.field("x", float), c.field("y", float)),
    "reset": lambda album, c: editing.reset(album, c.photos),
    "copy": lambda album, c: editing.copy_settings(album, c.photo, c.photos),
    "share": lambda album, c: editing.share_light(album, c.photo, c.photos),
    "match": lambda album, c: editing.match_scenes(album, c.photos),
    "undo": lambda album, _: album.history.undo(),
    "redo": lambda album, _: album.history.redo(),
    "export": lambda album, c: exporting.export(
        album, c.photos, c.field("editor", str, ""), c.field("existing", str, "ask")
    ),
    "cancel": lambda album, _: album.cancel(),
}


def _json(value: object) -> Response:
    return Response(json.dumps(value), media_type="application/json")  # ASCII, so that any file name can be sent.


def _is_within(request: Request, most: int) -> bool:
    length = request.headers.get("content-length", "")
    return length.isdecimal() and int(length) <= most and "transfer-encoding" not in request.headers


def _photo_and_edit(request: Request) -> tuple[Photo, Edit]:
    """The edit has any changes that the page is trying out."""
    album: Album = request.app.state.album
    photo = album.photo(request.path_params["photo"])
    with naming("changes", "not JSON"):
        changes = json.loads(request.query_params.get("changes", "{}"))
    return photo, options.changed(album.history.edit(photo), options.checked(changes))


def page(request: Request) -> Response:
    path = PAGE.get(request.path_params.get("name", "index.html"))
    if path is None:
        return PlainTextResponse("there is no such page", 404)
    return Response(path.read_bytes(), media_type=MEDIA_TYPES.get(path.suffix))


def described_options(_: Request) -> Response:
    return _json(options.described() | {"editors": list(EDITORS)})


def overview(request: Request) -> Response:
    request.app.state.album.history.refresh()
    return _json({"album": answers.overview(request.app.state.album)})


def reading(request: Request) -> Response:
    return _json(answers.reading(*_photo_and_edit(request)))


def picture(request: Request) -> Response:
    show, size = request.path_params["show"], request.query_params.get("size", "screen")
    return Response(answers.picture(*_photo_and_edit(request), show, size), media_type="image/jpeg")


async def command(request: Request) -> Response:
    act, album = COMMANDS.get(request.path_params["name"]), request.app.state.album
    if act is None:
        return PlainTextResponse("there is no such command", 404)
    if not _is_within(request, LARGEST_COMMAND):
        return PlainTextResponse("the request is too long", 413)
    await run_in_threadpool(act, album, Command(album, await request.body()))
    return await run_in_threadpool(overview, request)


async def upload(request: Request) -> Response:
    given = PureWindowsPath(request.query_params.get("name", "")).name
    name = "".join(filter(str.isprintable, given)).lstrip(".") or "photo"
    if not _is_within(request, LARGEST_UPLOAD):
        return PlainTextResponse(f"{name}: an added file may have at most {LARGEST_UPLOAD >> 20} MB", 413)
    album = request.app.state.album
    with tempfile.TemporaryDirectory(prefix="uncast-") as folder:
        received = Path(folder, "upload")
        with naming(name), received.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        photo = await run_in_threadpool(album.add, received, name)
    return _json({"photo": photo.id, "album": answers.overview(album)})


def refusal(request: Request, error: Exception) -> Response:
    message = request.app.state.album.shortened(str(error))
    return PlainTextResponse(message.encode(errors="replace"), 400)


ROUTES = [
    Route("/", page),
    Route("/options", described_options),
    Route("/album", overview),
    Route("/photos", upload, methods=["POST"]),
    Route("/photos/{photo}", reading),
    Route("/photos/{photo}/{show}", picture),
    Route("/{name}", command, methods=["POST"]),
    Route("/{name}", page),
]
HANDLERS = {UncastError: refusal}

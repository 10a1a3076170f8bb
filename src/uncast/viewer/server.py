"""The viewer's web server: loopback only, for one page of its own."""

import json
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from uncast.core import spec
from uncast.errors import UncastError, naming
from uncast.estimators.registry import METHODS
from uncast.viewer.album import Album, Edit

LARGEST_UPLOAD = 200 << 20
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _json(value: object) -> Response:
    return Response(json.dumps(value), media_type="application/json")  # ASCII, so that any file name can be sent.


def _edit(request: Request) -> Edit:
    edit = spec.configured(Edit(), request.query_params)
    if edit.method not in METHODS:  # Names only: the page may not open model files.
        raise spec.unknown("method", edit.method, METHODS)
    if not (-1 <= edit.x <= 1 and -1 <= edit.y <= 1):
        raise UncastError("x and y must be from 0 to 1")
    return edit


def application(album: Album, port: int, uploads: Path) -> Starlette:
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def guard(request: Request, proceed: RequestResponseEndpoint) -> Response:
        """Another site's page can send requests here, or point its own name at this address. Refuse both."""
        host = request.headers.get("host")
        from_elsewhere = (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
        )
        if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}" or from_elsewhere:
            return PlainTextResponse("only this viewer's own page may use it", 403)
        try:
            response = await proceed(request)
        except UncastError as error:
            response = PlainTextResponse(str(error).encode(errors="replace"), 400)
        response.headers.update(HEADERS)
        return response

    def contents(_: Request) -> Response:
        methods = {name: description for name, (description, _) in METHODS.items()}
        names = [album.places[path] for path in album.paths]
        return _json({"title": album.title, "output": str(album.output), "photos": names, "methods": methods})

    def thumbnail(request: Request) -> Response:
        picture, confidence = album.glance(request.path_params["photo"])
        return Response(picture, media_type="image/jpeg", headers={"X-Confidence": json.dumps(confidence)})

    def picture(request: Request) -> Response:
        photo, show, edit = request.path_params["photo"], request.path_params["show"], _edit(request)
        headers = {} if show == "before" else {"X-Light": json.dumps(album.light(photo, edit).summary())}
        return Response(album.picture(photo, edit, show), media_type="image/jpeg", headers=headers)

    def export(request: Request) -> Response:
        outcome = album.export(request.path_params["photo"], _edit(request))
        return _json({"output": str(outcome.output), "left_out": outcome.left_out})

    async def upload(request: Request) -> Response:
        name = "".join(filter(str.isprintable, PureWindowsPath(request.query_params.get("name", "")).name)).lstrip(".")
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or "transfer-encoding" in request.headers or int(length) > LARGEST_UPLOAD:
            return PlainTextResponse(f"{name}: a dropped file may have at most {LARGEST_UPLOAD >> 20} MB", 413)
        path = Path(tempfile.mkdtemp(dir=uploads), name or "photo")
        try:
            with naming(path), path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            return _json({"photo": await run_in_threadpool(album.add, path, path.name), "name": path.name})
        except UncastError as error:
            if len(path.name.encode()) < 256:
                path.unlink(missing_ok=True)
            raise UncastError(str(error).replace(str(path), path.name)) from None

    routes = [
        Route("/album", contents),
        Route("/photos", upload, methods=["POST"]),
        Route("/photos/{photo:int}/thumbnail", thumbnail),
        Route("/photos/{photo:int}/export", export, methods=["POST"]),
        Route("/photos/{photo:int}/{show}", picture),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


def serve(path: Path, output: Path | None, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` is given the page's address."""
    album = Album(path, output)
    with naming(f"port {port}"):
        listener = socket.create_server(("127.0.0.1", port))
    with listener, tempfile.TemporaryDirectory(prefix="uncast-") as uploads:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        ready(f"http://127.0.0.1:{port}/")
        try:
            uvicorn.Server(uvicorn.Config(application(album, port, Path(uploads)), log_level="warning")).run([listener])
        except KeyboardInterrupt:
            return

"""The viewer's web server: loopback only, for one page of its own."""

import socket
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from uncast.errors import naming
from uncast.viewer.album import Album
from uncast.viewer.routes import HANDLERS, ROUTES
from uncast.viewer.survey import FOREGROUND

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(album: Album, port: int) -> Starlette:
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def guard(request: Request, proceed: RequestResponseEndpoint) -> Response:
        """Another site's page can send requests here, or point its own name at this address. Refuse both."""
        host = request.headers.get("host")
        from_elsewhere = (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
        )
        if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}" or from_elsewhere:
            return PlainTextResponse("only this viewer's own page may use it", 403)
        with FOREGROUND:
            response = await proceed(request)
        response.headers.update(HEADERS)
        return response

    middleware = [Middleware(BaseHTTPMiddleware, dispatch=guard)]
    app = Starlette(routes=ROUTES, middleware=middleware, exception_handlers=HANDLERS)
    app.state.album = album
    return app


def serve(path: Path, output: Path | None, edits: Path | None, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` is given the page's address."""
    sys.setswitchinterval(0.0005)  # Sorting into scenes cannot pause, so it must give requests their turns sooner.
    with naming(f"port {port}"):
        listener = socket.create_server(("127.0.0.1", port))
    with listener, closing(Album(path, output, edits)) as album, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        ready(f"http://127.0.0.1:{port}/")
        uvicorn.Server(uvicorn.Config(application(album, port), log_level="warning")).run([listener])

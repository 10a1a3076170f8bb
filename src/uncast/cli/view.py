"""`uncast view`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from uncast.cli.terminal import say
from uncast.errors import UncastError, needs_extra


def view(
    path: Path = Path(),
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    edits: Path | None = None,
    port: int = 0,
    browser: Annotated[bool, Parameter(negative="--no-browser")] = True,
) -> None:
    """Review, adjust and export corrections in the browser.

    Args:
        path: A folder of photos, or one photo.
        output: The folder for exports. By default, `corrected` beside the photos.
        edits: The file in which edits are saved. By default, `uncast-edits.json` beside the photos.
        port: The port on 127.0.0.1. By default, a free one.
        browser: Whether to open the page.
    """
    import webbrowser

    with needs_extra("view"):
        from uncast.viewer.server import serve
    if not path.exists():
        raise UncastError(f"{path}: no such file or folder")

    def ready(address: str) -> None:
        print(address, flush=True)
        say("press Ctrl-C to stop")
        if browser:
            webbrowser.open(address)

    serve(path, output, edits, port, ready)

"""`-` as a source or a destination: one file through standard input or output."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from uncast.errors import UncastError, UsageError, naming
from uncast.io import sniffing
from uncast.io.registry import FORMATS
from uncast.shoot.local import standing_for
from uncast.shoot.options import Listener
from uncast.shoot.places import PIPE, is_clip, locate, suffix

INPUT, OUTPUT = "standard input", "standard output"


@contextmanager
def staged(sources: Sequence[str], output: str, listener: Listener) -> Iterator[tuple[list[str], str, Listener]]:
    """Sources and an output with temporary files for `-`, and a listener that does not hear those files' names."""
    if len(sources) != 1 or locate(sources[0]).is_folder():
        raise UsageError("a pipe carries one file, so - goes with one source")
    if output == PIPE and sys.stdout.isatty():
        raise UsageError("standard output is a terminal: pipe it to a program, or redirect it to a file")
    with tempfile.TemporaryDirectory(prefix="uncast-") as temporary, ExitStack() as stack:
        source, results, names = sources[0], Path(temporary, "results"), {}
        if source == PIPE:
            source = str(stack.enter_context(standing_for(INPUT, _received(Path(temporary), output))))
            names[source] = INPUT

        def say(message: str) -> None:
            for path, name in (names | {str(result): OUTPUT for result in _visible(results)}).items():
                message = message.replace(path, name)
            listener.say(message)

        yield [source], f"{results}/" if output == PIPE else output, Listener(say, listener.progress)
        for result in _visible(results):
            with result.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _visible(folder: Path) -> list[Path]:
    return list(folder.glob("[!.]*"))


def _received(folder: Path, output: str) -> Path:
    """Standard input as a file, named for what it holds. Only the output's name can tell that it is a clip."""
    if sys.stdin.isatty():
        raise UsageError("standard input is a terminal: pipe a photo in")
    with naming(INPUT):
        head = sys.stdin.buffer.read(sniffing.HEAD)
        if not head:
            raise UncastError("is empty")
        ending = suffix(output) if is_clip(output) else FORMATS[sniffing.sniff(head)].suffixes[0]
        path = folder / f"stdin{ending}"
        with path.open("wb") as file:
            file.write(head)
            shutil.copyfileobj(sys.stdin.buffer, file)
    return path

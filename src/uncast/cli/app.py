"""The verbs, and how their errors become exit statuses."""

import importlib
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import uncast
from uncast.cli.terminal import say
from uncast.errors import UncastError, UsageError, cause
from uncast.shoot.tuning import tune_process

if TYPE_CHECKING:
    from cyclopts import App

_VERBS = {name: (name, name) for name in ("correct", "estimate", "view", "calibrate", "train", "bench")}
_VERBS["list"] = "listing", "show"
"""Each one's module and function, in the order that help shows them."""


def _app_for(arguments: Sequence[str]) -> App:
    """With only the verb that is called, if one is. Loading the others would delay a small photo."""
    from cyclopts import App, Parameter

    app = App(
        name="uncast",
        help="Remove colour casts from photos and video.",
        version=uncast.__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    called = arguments[:1] if arguments and arguments[0] in _VERBS else _VERBS
    for position, name in enumerate(called):
        module, function = _VERBS[name]
        app.command(getattr(importlib.import_module(f"uncast.cli.{module}"), function), name=name, sort_key=position)
    return app


def run(arguments: Sequence[str] | None = None, owns_process: bool = False) -> int:
    """The exit status: 0 if all went well, 1 if any file failed, 2 for a wrong call."""
    from cyclopts import CycloptsError  # Only after `tune_process`, which makes loading it quicker.

    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return _app_for(arguments)(arguments, exit_on_error=False, print_error=False) or 0
    except (CycloptsError, UsageError) as error:
        say(cause(error))
        return 2
    except UncastError as error:
        say(str(error))
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        say(f"{error.filename}: {cause(error)}" if error.filename else cause(error))
        return 1
    except KeyboardInterrupt:
        say("interrupted; run the same command to go on")
        if owns_process and arguments[:1] == ["correct"]:
            # Records and partial files are dealt with. Dropping the error would free a clip's encoder, which first
            # works through its queue: many seconds at 4K.
            sys.stdout.flush()
            os._exit(130)
        return 130


def main() -> None:
    tune_process()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(run(owns_process=True))

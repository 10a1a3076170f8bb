"""The verbs, and how their errors become exit statuses."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import uncast
from uncast.cli import bench, calibrate, correct, estimate, listing, train, view
from uncast.cli.terminal import say
from uncast.errors import UncastError, UsageError, cause
from uncast.shoot.tuning import tune_process

app = App(
    name="uncast",
    help="Remove colour casts from photos and video.",
    version=uncast.__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.command(correct.correct, sort_key=0)
app.command(estimate.estimate, sort_key=1)
app.command(view.view, sort_key=2)
app.command(calibrate.calibrate, sort_key=3)
app.command(train.train, sort_key=4)
app.command(bench.bench, sort_key=5)
app.command(listing.show, name="list", sort_key=6)


def run(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0 if all went well, 1 if any file failed, 2 for a wrong call."""
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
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
        return 130


def main() -> None:
    tune_process()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(run())

"""The command line. Commands import what they need when they run, so each starts quickly."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from bartizan import __version__
from bartizan.cli import check, evaluate, flows, reproduce, scan, serve, train, tune, warm
from bartizan.cli.console import BAD_INPUT, INTERRUPTED, complain, err
from bartizan.errors import BartizanError
from bartizan.native.cache import before_compiling, kernel_folder

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(scan.scan)
# A payload may well start with a dash, as in `-1 union select`.
app.command(context_settings={"ignore_unknown_options": True})(check.check)
for command in (
    serve.serve,
    warm.warm,
    tune.tune,
    train.train,
    evaluate.evaluate,
    reproduce.reproduce,
):
    app.command()(command)
app.add_typer(flows.app, name="flows")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"bartizan {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find attacks on web services with small learned models.

    Example: bartizan scan /var/log/nginx/access.log
    """


def _announce_compiling() -> None:
    if kernel_folder():
        later = "Later runs reuse them; `bartizan warm` does this ahead of time."
    else:
        later = "No private folder can keep them: set BARTIZAN_CACHE to one."
    err.print(f"Compiling the kernels, which takes up to 20 s. {later}", soft_wrap=True)


def main() -> None:
    # Imports and alerts make many objects and few cycles, and none needs collecting at the end.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    before_compiling.append(_announce_compiling)
    if hasattr(signal, "SIGPIPE"):  # end silently under `| head`, as Unix filters do
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="bartizan")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:  # JAX's threads may still be at work, and crash a shutdown
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
    except (BartizanError, OSError) as error:
        complain(error)
        # Output that could not be written must not fail again, loudly, as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BAD_INPUT)

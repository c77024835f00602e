"""Terminal output. Results go to `out`; progress, warnings and errors go to `err`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.text import Text

from bartizan.alerts.escape import printable
from bartizan.errors import BartizanError

FOUND_ATTACKS = 1
BAD_INPUT = 2
INTERRUPTED = 130

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)


def complain(error: BaseException) -> None:
    err.print(Text.assemble(("error: ", "bold red"), printable(str(error))), soft_wrap=True)


def warn(message: str) -> None:
    err.print(Text.assemble(("warning: ", "bold yellow"), printable(message)), soft_wrap=True)


def say_written(*paths: Path | None) -> None:
    for path in filter(None, paths):
        err.print(printable(f"Wrote {path}"), soft_wrap=True)


def exit_after_alerts(alerts: int, has_failed: bool, has_gaps: bool, fail_on_alert: bool) -> None:
    """Exit with the status of a scan, unless that is 0.

    With `--fail-on-alert`, input that was not read in full never gives the status for clean.
    """
    if has_failed or (fail_on_alert and has_gaps and not alerts):
        raise typer.Exit(BAD_INPUT)
    if fail_on_alert and alerts:
        raise typer.Exit(FOUND_ATTACKS)


def progress_bar() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
        disable=not err.is_terminal,
    )


@contextmanager
def reporting_stages() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback that draws a bar for each stage, or prints its name without a terminal."""
    tasks: dict[str, TaskID] = {}

    def report(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bar.add_task(stage, total=None)
            if bar.disable:
                err.print(f"{stage}...")
        if done:
            bar.update(tasks[stage], completed=done, total=total)

    with progress_bar() as bar:
        yield report


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Show that slow imports are loading, and name the extra to install if one fails."""
    try:
        with progress_bar() as bar:
            bar.add_task("Loading", total=None)
            yield
    except ModuleNotFoundError as error:
        raise BartizanError(
            f"this command needs {error.name}, from the `{extra}` extra: "
            f"run pip install 'bartizan[{extra}]' in this environment"
        ) from error

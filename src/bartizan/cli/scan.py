"""`bartizan scan`"""

import os
from typing import Annotated

import typer

from bartizan.cli import options
from bartizan.cli.console import BAD_INPUT, FOUND_ATTACKS

_MAX_JOBS = 256


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def scan(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Common or combined logs, or URL lists; plain or gzipped. - is standard input.",
        ),
    ],
    as_json: options.AsJson = False,
    model: options.ModelFolder = None,
    sensitivity: options.Sensitivity = "default",
    secret: options.Secret = None,
    show: options.Show = 100,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=_MAX_JOBS, help="Threads.  [default: one a core]")
    ] = None,
    fail_on_alert: options.FailOnAlert = False,
) -> None:
    """Find attacks in access logs.

    Example: bartizan scan /var/log/nginx/access.log*
    """
    from bartizan.cli.alert_views import choose_view
    from bartizan.cli.scan_view import run_scan
    from bartizan.logs.chunks import LogFile

    logs = [LogFile(name) for name in files]  # a misspelt name fails before any work
    view = choose_view(as_json, show)
    with options.open_detector(model, sensitivity, secret) as detector:
        outcome = run_scan(detector, logs, jobs or _cores(), view)
    if outcome.failures:
        raise typer.Exit(BAD_INPUT)
    if fail_on_alert and view.tally.alerts:
        raise typer.Exit(FOUND_ATTACKS)

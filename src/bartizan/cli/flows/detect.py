"""`bartizan flows detect`"""

from pathlib import Path
from typing import Annotated

import typer

from bartizan.cli import options
from bartizan.cli.console import FOUND_ATTACKS, needing_extra
from bartizan.cli.flows import options as flow_options


def detect(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A model from `flows train`.")],
    tables: flow_options.Tables,
    as_json: options.AsJson = False,
    show: options.Show = 100,
    fail_on_alert: options.FailOnAlert = False,
) -> None:
    """Find attacks in flow tables, and name the features behind each alert.

    Example: bartizan flows detect model today.csv --json > alerts.jsonl
    """
    from bartizan.cli.alert_views import choose_view
    from bartizan.cli.flows.detection_view import run_detection
    from bartizan.flows.table import FlowTable
    from bartizan.scan.flows import FlowScan

    with needing_extra("flows"):
        from bartizan.flows.classifier import Classifier
    model = Classifier.load(folder)
    scans = [
        FlowScan(model, FlowTable(name)) for name in tables
    ]  # a mismatch fails before any work
    run_detection(scans, view := choose_view(as_json, show))
    if view.tally.alerts and fail_on_alert:
        raise typer.Exit(FOUND_ATTACKS)

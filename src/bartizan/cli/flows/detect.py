"""`bartizan flows detect`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bartizan.cli import options
from bartizan.cli.console import FOUND_ATTACKS, needing_extra
from bartizan.cli.flows import options as flow_options

if TYPE_CHECKING:
    from bartizan.flows.model import FlowModel


def _load(folder: Path) -> "FlowModel":
    from bartizan import store
    from bartizan.flows.baseline import Baseline
    from bartizan.flows.model import BASELINE

    if store.read_kind(folder) == BASELINE:
        return Baseline.load(folder)
    with needing_extra("flows"):
        from bartizan.flows.classifier import Classifier
    return Classifier.load(folder)


def detect(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A model from `flows train` or `flows baseline`.")
    ],
    tables: flow_options.Tables,
    as_json: options.AsJson = False,
    top: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            min=0,
            max=100,
            help="Flag this share of the rows, the highest scores.",
        ),
    ] = None,
    show: options.Show = 100,
    html: flow_options.Html = None,
    fail_on_alert: options.FailOnAlert = False,
) -> None:
    """Find attacks or anomalies in flow tables, and name the features behind each alert.

    If the tables have a label column, the result is also measured against it.

    Example: bartizan flows detect model today.csv --json > alerts.jsonl
    """
    from bartizan.cli.alert_views import choose_view
    from bartizan.cli.flows import detection_view
    from bartizan.flows.table import FlowTable
    from bartizan.scan.flows import FlowScan

    model = _load(folder)
    scans = [
        FlowScan(model, FlowTable(name)) for name in tables
    ]  # a mismatch fails before any work
    if html:
        with needing_extra("flows"):
            from bartizan.cli.flows.detection_page import write_page
    threshold = model.card.threshold if top is None else detection_view.find_top(scans, top / 100)
    view = choose_view(as_json, show)
    expected = model.card.false_alarm_rate if top is None else None
    course = detection_view.run_detection(scans, threshold, expected, view)
    if html:
        write_page(course, view.tally, html)
    if view.tally.alerts and fail_on_alert:
        raise typer.Exit(FOUND_ATTACKS)

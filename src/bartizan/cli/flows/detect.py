"""`bartizan flows detect`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bartizan.cli import options
from bartizan.cli.console import exit_after_alerts, needing_extra, say_written
from bartizan.cli.flows import options as flow_options
from bartizan.errors import InputError

if TYPE_CHECKING:
    from bartizan.tabular.model import FlowModel


def _load(folder: Path) -> "FlowModel":
    from bartizan.files import models
    from bartizan.tabular.baseline import Baseline
    from bartizan.tabular.model import BASELINE

    if models.read_kind(folder) == BASELINE:
        return Baseline.load(folder)
    with needing_extra("flows"):
        from bartizan.tabular.classifier import Classifier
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
    output: options.Output = None,
    html: options.Html = None,
    follow: options.Follow = False,
    fail_on_alert: options.FailOnAlert = False,
) -> None:
    """Find attacks or anomalies in flows, and name the features behind each alert.

    If the tables have a label column, the result is also measured against it.

    Example: bartizan flows detect model tuesday.pcap --json > alerts.jsonl
    """
    from bartizan.alerts.output import FLOW_COLUMNS
    from bartizan.cli.alert_views import AlertView
    from bartizan.cli.flows.detection_view import Detection, find_top
    from bartizan.files.streams.stream import files_in
    from bartizan.flows.columns import dialect_named
    from bartizan.flows.detection import FlowScan
    from bartizan.flows.inputs import open_inputs, open_live
    from bartizan.flows.stats import RunStats

    model = _load(folder)
    if follow and (top is not None or len(tables) > 1):
        raise InputError("--follow takes one input, and cannot know its --top scores")
    dialect = dialect_named(model.card.dialect)
    unreadable: dict[str, InputError] = {}
    opened = [open_live(tables[0], dialect)] if follow else open_inputs(tables, dialect, unreadable)
    scans = [FlowScan(model, table) for table in opened]  # a mismatch fails before any work
    options.require_apart([output, html], [file for name in tables for file in files_in(name)])
    threshold = model.card.threshold if top is None else find_top(scans, top / 100)
    expected = model.card.false_alarm_rate if top is None else None
    detection = Detection(scans, RunStats(threshold, expected), unreadable)
    with AlertView(as_json, show, follow) as view:
        with view.writing(output, FLOW_COLUMNS):
            detection.run(view)
        if html:
            from bartizan.cli.flows.detection_page import write_page

            write_page(detection, view.counts, html)
        say_written(output, html)
    has_failed, has_gaps = bool(detection.failures()), bool(detection.gaps())
    exit_after_alerts(view.counts.alerts, has_failed, has_gaps, fail_on_alert)

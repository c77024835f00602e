"""What the user sees of `flows detect`: progress, alerts and totals."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

from bartizan.alerts.counts import AlertCounts
from bartizan.alerts.escape import printable
from bartizan.alerts.wording import counted
from bartizan.cli.alert_views import AlertView, warn_of_time
from bartizan.cli.console import complain, progress_bar, warn
from bartizan.flows.run import DetectionRun, OnRead
from bartizan.flows.stats import RunStats
from bartizan.flows.table import list_names
from bartizan.tabular.metrics import Quality

_SOURCES_SHOWN = 10
_GAPS_IN_SUMMARY = 3


@contextmanager
def showing_progress(wants_bar: bool = True) -> Iterator[OnRead]:
    bar = progress_bar()
    bar.disable |= not wants_bar
    with bar:
        task = bar.add_task("", total=1)
        yield lambda name, share: bar.update(task, description=printable(name), completed=share)


def _describe_quality(quality: Quality | None) -> str:
    if quality is None:
        return ""
    alarms = counted(round(quality.false_alarms), "false alarm")
    overall = f"precision {quality.precision:.3f}, F1 {quality.f1:.3f}"
    parts = []
    if quality.attacks:
        found = f"{quality.found:,} of {quality.attacks:,} attacks found"
        parts.append(f"{found} ({quality.recall:.1%})")
    if quality.benign:
        parts.append(f"{alarms} ({quality.false_alarm_rate:.2%})")
    if quality.attacks and quality.benign:
        parts.append(f"{overall}, ROC AUC {quality.roc_auc:.3f}")
    return f"Against the labels: {'; '.join(parts)}."


def _describe_drift(stats: RunStats) -> str:
    if not stats.alerts_far_too_often():
        return ""
    return (
        f"{stats.alerts / stats.rows:.2%} of the rows alert, where the baseline expects "
        f"{stats.expected_rate:.2%}: this is a large attack, or traffic has drifted and needs a "
        "new baseline."
    )


def _describe_totals(run: DetectionRun, detail: str) -> str:
    """The numbers of alerts and rows, and the first few gaps in what was read."""
    gaps = [f"{name} was not read" for name in run.unreadable]
    for scan in run.scans:
        gaps += scan.table.gaps
        if scan.failure:
            gaps.append(f"{scan.table.name} was not read past {counted(scan.rows, 'row')}")
    if more := gaps[_GAPS_IN_SUMMARY:]:
        gaps[_GAPS_IN_SUMMARY:] = [f"and {counted(len(more), 'more gap')}"]
    totals = f"{counted(run.stats.alerts, 'alert')} in {counted(run.stats.rows, 'row')}{detail}"
    return "; ".join([totals, *gaps]) + "."


def show_run(run: DetectionRun, view: AlertView) -> None:
    """Show alerts as they come, then totals and warnings. Ctrl-C still shows what was found."""
    stats, started, ending = run.stats, perf_counter(), " Stopped early."
    try:
        with showing_progress(view.wants_bar) as on_read:
            for alerts in run.alerts(on_read):
                view.add_flows(alerts)
        ending = ""
    except KeyboardInterrupt:
        if not view.follows:  # Ctrl-C is the usual way to end --follow
            raise
        ending = ""
    finally:
        view.summary = _describe_totals(run, f" ({perf_counter() - started:.1f} s)") + ending
        view.show_list(source.strongest for source in stats.sources.strongest(_SOURCES_SHOWN))
    if quality := _describe_quality(stats.quality()):
        view.console.print(quality, soft_wrap=True)
    for warning in filter(None, [*run.notes(), _describe_drift(stats)]):
        warn(warning)
    for file, time_error in stats.time_errors.items():
        warn_of_time(file, time_error)
    for failure in run.failures():
        complain(failure)


def save_report(run: DetectionRun, counts: AlertCounts, path: Path) -> None:
    """Write the HTML report, with the summary that the terminal shows."""
    from bartizan.flows.report import write_flow_report  # Jinja is slow to import

    names = list_names([*(scan.table.name for scan in run.scans), *run.unreadable])
    summary = f"{_describe_totals(run, f' of {names}')} {_describe_drift(run.stats)}"
    write_flow_report(path, run, counts, summary, _describe_quality(run.stats.quality()))

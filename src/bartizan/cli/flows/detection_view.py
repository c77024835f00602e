"""What the user sees of `flows detect`: progress, alerts and totals."""

from collections.abc import Sequence
from time import perf_counter

from bartizan.alerts.escape import printable
from bartizan.cli.alert_views import View
from bartizan.cli.console import counted, progress_bar
from bartizan.scan.flows import FlowScan


def run_detection(scans: Sequence[FlowScan], view: View) -> None:
    """A fault in a table, or Ctrl-C, still shows what was found before it."""
    rows, started, bar, ending = 0, perf_counter(), progress_bar(), " Stopped early."
    bar.disable |= not view.wants_bar
    try:
        with bar:
            task = bar.add_task("", total=len(scans))
            for done, scan in enumerate(scans):
                bar.update(task, description=printable(scan.table.name))
                for scored in scan.batches():
                    view.add(scored.alerts)
                    rows += len(scored.scores)
                    bar.update(task, completed=done + scan.table.file.progress)
        ending = ""
    finally:
        totals = f"{counted(view.tally.alerts, 'alert')} in {counted(rows, 'row')}"
        view.finish(f"{totals} ({perf_counter() - started:.1f} s).{ending}")

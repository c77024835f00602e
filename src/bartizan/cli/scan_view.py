"""What the user sees of a scan: progress, alerts, and what was not read."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import perf_counter

from rich.progress import Progress

from bartizan.alerts import ecs
from bartizan.alerts.escape import printable, shorten
from bartizan.alerts.record import Alert
from bartizan.alerts.tally import Tally
from bartizan.alerts.terminal import show_alert, show_tally
from bartizan.cli.console import complain, counted, err, out, progress_bar, warn
from bartizan.detector import Detector
from bartizan.errors import InputError
from bartizan.logs.chunks import LogFile
from bartizan.scan.chunk import Coverage, Oddities
from bartizan.scan.file import scan_file

_MAX_EXAMPLE = 160


class JsonView:
    wants_bar = not out.is_terminal  # alerts that stream onto the screen would tear it

    def add(self, alerts: Sequence[Alert]) -> None:
        sys.stdout.writelines(ecs.to_line(ecs.alert_document(alert)) for alert in alerts)
        sys.stdout.flush()

    def finish(self, totals: str) -> None:
        err.print(totals, soft_wrap=True)


class TerminalView:
    wants_bar = True

    def __init__(self, most_shown: int) -> None:
        self._most_shown = most_shown
        self._shown: list[Alert] = []
        self._tally = Tally()

    def add(self, alerts: Sequence[Alert]) -> None:
        self._shown += alerts[: self._most_shown - len(self._shown)]
        for alert in alerts:
            self._tally.add(alert)

    def finish(self, totals: str) -> None:
        for alert in self._shown:
            out.print(show_alert(alert), soft_wrap=True)
        if hidden := self._tally.alerts - len(self._shown):
            out.print(f"{counted(hidden, 'more alert')}: raise --show, or use --json.\n")
        out.print(show_tally(self._tally), end="")
        out.print(totals, style="bold", soft_wrap=True)


@dataclass
class Outcome:
    alerts: int = 0
    coverage: list[tuple[str, Coverage]] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)

    def totals(self, seconds: float) -> str:
        files = [coverage for _, coverage in self.coverage]
        lines = sum(file.parsed + file.unparsed.count for file in files)
        caveats = (
            (sum(file.unparsed.count for file in files), "line", "not parsed"),
            (sum(file.incomplete.count for file in files), "line", "not fully inspected"),
            (len(self.failures), "file", "failed"),
        )
        parts = [f"{counted(self.alerts, 'alert')} in {counted(lines, 'line')} ({seconds:.1f} s)"]
        parts += [f"{counted(count, noun)} {fault}" for count, noun, fault in caveats if count]
        return "; ".join(parts) + "."


def _warn_of(file: str, oddities: Oddities, fault: str) -> None:
    if oddities.count:
        warn(f"{file}: {counted(oddities.count, 'line')} {fault}")
        for line, text in oddities.examples:
            err.print(f"  line {line}: {shorten(text, _MAX_EXAMPLE)}", soft_wrap=True)


def _scan_all(
    detector: Detector,
    logs: Sequence[LogFile],
    jobs: int,
    view: JsonView | TerminalView,
    bar: Progress,
    outcome: Outcome,
) -> None:
    sizes = [log.size for log in logs if log.size is not None]
    task, done = bar.add_task("", total=sum(sizes) if len(sizes) == len(logs) else None), 0
    for log in logs:
        bar.update(task, description=printable(log.name))
        outcome.coverage.append((log.name, coverage := Coverage()))
        try:
            for alerts in scan_file(detector, log, jobs, coverage):
                view.add(alerts)
                outcome.alerts += len(alerts)
                bar.update(task, completed=done + log.position)
        except InputError as failure:
            outcome.failures.append(failure)
        done += log.position


def run_scan(
    detector: Detector, logs: Sequence[LogFile], jobs: int, view: JsonView | TerminalView
) -> Outcome:
    """One file's failure does not stop the others, and Ctrl-C still shows what was found."""
    outcome, started, bar, ending = Outcome(), perf_counter(), progress_bar(), " Interrupted."
    bar.disable |= not view.wants_bar
    try:
        with bar:
            _scan_all(detector, logs, jobs, view, bar, outcome)
        ending = ""
    finally:
        view.finish(outcome.totals(perf_counter() - started) + ending)
    for file, coverage in outcome.coverage:
        _warn_of(file, coverage.unparsed, "could not be parsed, so only raw text was searched")
        _warn_of(file, coverage.incomplete, "went past a limit of size or encoding depth")
    for failure in outcome.failures:
        complain(failure)
    return outcome

"""What the user sees of a scan: progress, alerts, and what was not read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import perf_counter

from rich.progress import Progress

from bartizan.alerts.escape import printable, shorten
from bartizan.cli.alert_views import View
from bartizan.cli.console import complain, counted, err, progress_bar, warn
from bartizan.detector import Detector
from bartizan.errors import InputError
from bartizan.logs.chunks import LogFile
from bartizan.scan.chunk import Coverage, Oddities
from bartizan.scan.file import scan_file

_MAX_EXAMPLE = 160


@dataclass
class Outcome:
    coverage: list[tuple[str, Coverage]] = field(default_factory=list)
    failures: list[InputError] = field(default_factory=list)

    def totals(self, alerts: int, seconds: float) -> str:
        files = [coverage for _, coverage in self.coverage]
        lines = sum(file.parsed + file.unparsed.count for file in files)
        caveats = (
            (sum(file.unparsed.count for file in files), "line", "not parsed"),
            (sum(file.incomplete.count for file in files), "line", "not fully inspected"),
            (len(self.failures), "file", "failed"),
        )
        parts = [f"{counted(alerts, 'alert')} in {counted(lines, 'line')} ({seconds:.1f} s)"]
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
    view: View,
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
                bar.update(task, completed=done + log.position)
        except InputError as failure:
            outcome.failures.append(failure)
        done += log.position


def run_scan(detector: Detector, logs: Sequence[LogFile], jobs: int, view: View) -> Outcome:
    """One file's failure does not stop the others, and Ctrl-C still shows what was found."""
    outcome, started, bar, ending = Outcome(), perf_counter(), progress_bar(), " Stopped early."
    bar.disable |= not view.wants_bar
    try:
        with bar:
            _scan_all(detector, logs, jobs, view, bar, outcome)
        ending = ""
    finally:
        view.finish(outcome.totals(view.tally.alerts, perf_counter() - started) + ending)
    for file, coverage in outcome.coverage:
        _warn_of(file, coverage.unparsed, "could not be parsed, so only raw text was searched")
        _warn_of(file, coverage.incomplete, "went past a limit of size or encoding depth")
    for failure in outcome.failures:
        complain(failure)
    return outcome

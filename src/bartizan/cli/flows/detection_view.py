"""What the user sees of `flows detect`: progress, alerts and totals."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from bartizan.alerts.escape import printable
from bartizan.cli.alert_views import AlertView, warn_of_time
from bartizan.cli.console import complain, counted, progress_bar, warn
from bartizan.errors import InputError
from bartizan.flows.detection import FlowScan, ScoredBatch
from bartizan.flows.stats import RunStats
from bartizan.tabular.metrics import Quality, top_share_threshold

_NOTABLE = 10
_GAPS_IN_SUMMARY = 3


def _batches(
    scans: Sequence[FlowScan], threshold: float, wants_bar: bool
) -> Generator[ScoredBatch, None, None]:
    bar = progress_bar()
    bar.disable |= not wants_bar
    with bar:
        task = bar.add_task("", total=len(scans))
        for done, scan in enumerate(scans):
            bar.update(task, description=printable(scan.table.name))
            for batch in scan.batches(threshold):
                yield batch
                bar.update(task, completed=done + scan.table.file.progress)


def find_top(scans: Sequence[FlowScan], share: float) -> float:
    """Read the tables once, only to learn where their highest scores begin."""
    scores = np.concatenate(
        [np.zeros(0), *(batch.scores for batch in _batches(scans, np.inf, True))]
    )
    return top_share_threshold(scores, share) if len(scores) else np.inf


def describe_quality(quality: Quality | None) -> str:
    if quality is None:
        return ""
    parts = []
    if quality.attacks:
        parts.append(
            f"{quality.found:,} of {quality.attacks:,} attacks found ({quality.recall:.1%})"
        )
    if quality.benign:
        parts.append(
            f"{counted(quality.false_alarms, 'false alarm')} ({quality.false_alarm_rate:.2%})"
        )
    if quality.attacks and quality.benign:
        parts.append(
            f"precision {quality.precision:.3f}, F1 {quality.f1:.3f}, ROC AUC {quality.roc_auc:.3f}"
        )
    return f"Against the labels: {'; '.join(parts)}."


def describe_drift(stats: RunStats) -> str:
    if not stats.alerts_far_too_often():
        return ""
    return (
        f"{stats.alerts / stats.rows:.2%} of the rows alert, where the baseline expects "
        f"{stats.expected_rate:.2%}: this is a large attack, or traffic has drifted and needs a "
        "new baseline."
    )


@dataclass(frozen=True)
class Detection:
    """One run. A fault in one input does not stop the others."""

    scans: Sequence[FlowScan]
    stats: RunStats
    unreadable: dict[str, InputError]  # the inputs that could not even be opened

    def run(self, view: AlertView) -> None:
        """Ctrl-C still shows what was found."""
        stats, started, ending = self.stats, perf_counter(), " Stopped early."
        try:
            with closing(_batches(self.scans, stats.threshold, view.wants_bar)) as batches:
                for batch in batches:
                    view.add(stats.follow(batch))
            ending = ""
        except KeyboardInterrupt:
            if not view.follows:  # to which it is the usual end
                raise
            ending = ""
        finally:
            view.summary = self.describe(f" ({perf_counter() - started:.1f} s)") + ending
            view.show_list(actor.strongest for actor in stats.actors.strongest(_NOTABLE))
        if quality := describe_quality(stats.quality()):
            view.console.print(quality, soft_wrap=True)
        for warning in filter(None, [*self.notes(), describe_drift(stats)]):
            warn(warning)
        for file, time_error in stats.time_errors.items():
            warn_of_time(file, time_error)
        for failure in self.failures():
            complain(failure)

    def notes(self) -> list[str]:
        return [note for scan in self.scans for note in (*scan.table.notes, *scan.notes)]

    def failures(self) -> list[InputError]:
        return [*self.unreadable.values(), *(scan.failure for scan in self.scans if scan.failure)]

    def gaps(self) -> list[str]:
        """What was not read, each in a few words."""
        gaps = [f"{name} was not read" for name in self.unreadable]
        for scan in self.scans:
            gaps += scan.table.gaps
            if scan.failure:
                gaps.append(f"{scan.table.name} was not read past {counted(scan.rows, 'row')}")
        return gaps

    def describe(self, detail: str) -> str:
        """The totals, and what they leave out."""
        gaps, stats = self.gaps(), self.stats
        if more := gaps[_GAPS_IN_SUMMARY:]:
            gaps[_GAPS_IN_SUMMARY:] = [f"and {counted(len(more), 'more gap')}"]
        totals = f"{counted(stats.alerts, 'alert')} in {counted(stats.rows, 'row')}{detail}"
        return "; ".join([totals, *gaps]) + "."

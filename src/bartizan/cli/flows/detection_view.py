"""What the user sees of `flows detect`: progress, alerts and totals."""

from collections.abc import Generator, Sequence
from contextlib import closing
from time import perf_counter

import numpy as np

from bartizan.alerts.escape import printable
from bartizan.cli.alert_views import View
from bartizan.cli.console import counted, progress_bar, warn
from bartizan.flows.quality import Quality, top_share_threshold
from bartizan.scan.course import Course
from bartizan.scan.flows import FlowScan, Scored

_NOTABLE = 10


def _batches(
    scans: Sequence[FlowScan], threshold: float, wants_bar: bool
) -> Generator[Scored, None, None]:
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


def describe_drift(course: Course) -> str:
    if not course.alerts_far_too_often():
        return ""
    return (
        f"{course.alerts / course.rows:.2%} of the rows alert, where the baseline expects "
        f"{course.expected_rate:.2%}: this is a large attack, or traffic has drifted and needs a "
        "new baseline."
    )


def describe_totals(course: Course) -> str:
    return f"{counted(course.alerts, 'alert')} in {counted(course.rows, 'row')}"


def run_detection(
    scans: Sequence[FlowScan], threshold: float, expected_rate: float | None, view: View
) -> Course:
    """A fault in a table, or Ctrl-C, still shows what was found before it."""
    course, started, ending = Course(threshold, expected_rate), perf_counter(), "Stopped early."
    try:
        with closing(_batches(scans, threshold, view.wants_bar)) as batches:
            for batch in batches:
                view.add(course.follow(batch))
        ending = describe_quality(course.quality())
    except KeyboardInterrupt:
        if not view.follows:  # to which it is the usual end
            raise
        ending = ""
    finally:
        totals = f"{describe_totals(course)} ({perf_counter() - started:.1f} s).\n{ending}".strip()
        view.finish(totals, (actor.strongest for actor in course.actors.strongest(_NOTABLE)))
    if drift := describe_drift(course):
        warn(drift)
    return course

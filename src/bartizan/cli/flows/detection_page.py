"""What `flows detect` found, as a report."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bartizan.alerts.grid import Grid
from bartizan.alerts.html import Section, write_report
from bartizan.alerts.html.plots import Plot, histogram
from bartizan.alerts.tally import Tally
from bartizan.cli.flows.detection_view import describe_drift, describe_quality, describe_totals
from bartizan.scan.course import SCORE_EDGES, Course

_BINS = 60
_TOP = 15
_DAY = 86_400


def _scores(course: Course) -> Plot:
    heights = np.log10(1 + course.score_counts)
    flagged = SCORE_EDGES[1:] > course.threshold
    parts = {
        "ordinary": heights * ~flagged,
        f"from the threshold, {course.threshold:.3f}": heights * flagged,
    }
    return histogram("Scores", ("score", "log₁₀ of rows"), SCORE_EDGES, parts)


def _timeline(course: Course) -> Plot:
    is_dated = course.by_time.counts.total() == course.alerts
    counts = (course.by_time if is_dated else course.by_row).counts
    moments = np.array(list(counts), float)
    extent = (moments.min(), moments.max() + 1) if is_dated else (0, course.rows)
    heights, edges = np.histogram(moments, _BINS, extent, weights=list(counts.values()))
    if not is_dated:
        return histogram(
            "Alerts through the rows",
            ("row", "alerts"),
            edges,
            {"alerts": heights},
            "{:,.0f}".format,
        )
    clock = "%H:%M:%S" if np.ptp(edges) < _DAY else "%b %d %H:%M"
    axes = f"UTC, from {datetime.fromtimestamp(edges[0], UTC):%Y-%m-%d}", "alerts"
    return histogram(
        "Alerts over time",
        axes,
        edges,
        {"alerts": heights},
        lambda x: datetime.fromtimestamp(x, UTC).strftime(clock),
    )


def write_page(course: Course, tally: Tally, path: Path) -> None:
    plots = [_scores(course), *([_timeline(course)] if course.alerts else [])]
    grids = [
        Grid(
            (heading, "Alerts"),
            [(key, f"{statuses.total():,}") for key, statuses in ranking.top(_TOP)],
        )
        for heading, ranking in tally.rankings.items()
        if ranking
    ]
    sections = [Section("Overview", describe_quality(course.quality()), plots=plots)]
    sections += [Section("Alerts", grids=grids)] * bool(grids)
    write_report(
        path, "Flow alerts", f"{describe_totals(course)}. {describe_drift(course)}", sections
    )

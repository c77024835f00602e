"""What `flows detect` found, as a report."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bartizan.alerts.counts import AlertCounts, Ranking
from bartizan.alerts.flow import FlowAlert
from bartizan.alerts.html import Section, write_report
from bartizan.alerts.html.plots import Plot, histogram
from bartizan.alerts.sources import MAX_DISTINCT, Source
from bartizan.alerts.text_table import TextTable
from bartizan.cli.flows.detection_view import Detection, describe_drift, describe_quality
from bartizan.flows.stats import SCORE_EDGES, RunStats
from bartizan.flows.table import list_names

_BINS = 60
_TOP, _ACTORS = 10, 100
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_CLOCKS = {
    5 * _MINUTE: (1, "%H:%M:%S"),
    5 * _HOUR: (_MINUTE, "%H:%M"),
    5 * _DAY: (_HOUR, "%b %d %H:%M"),
    np.inf: (_DAY, "%b %d"),
}


def _scores(stats: RunStats) -> Plot:
    heights = np.log10(1 + stats.score_counts)
    flagged = SCORE_EDGES[1:] > stats.threshold
    parts = {
        "ordinary": heights * ~flagged,
        f"from the threshold, {stats.threshold:.3f}": heights * flagged,
    }
    return histogram("Scores", ("score", "log₁₀ of rows"), SCORE_EDGES, parts)


def _timeline(stats: RunStats) -> Plot:
    is_dated = stats.by_time.counts.total() == stats.alerts
    counts = (stats.by_time if is_dated else stats.by_row).counts
    moments = np.array(list(counts), float)
    extent = (moments.min(), moments.max() + 1) if is_dated else (0, stats.rows)
    heights, edges = np.histogram(moments, _BINS, extent, weights=list(counts.values()))
    if not is_dated:
        return histogram(
            "Alerts through the rows",
            ("row", "alerts"),
            edges,
            {"alerts": heights},
            "{:,.0f}".format,
        )
    # Ticks fall on round numbers, so the axis counts in the unit that a reader would.
    unit, clock = next(choice for span, choice in _CLOCKS.items() if np.ptp(edges) < span)
    axes = f"UTC, from {datetime.fromtimestamp(edges[0], UTC):%Y-%m-%d}", "alerts"

    def spell(units: float) -> str:
        return datetime.fromtimestamp(round(units * unit), UTC).strftime(clock)

    return histogram("Alerts over time", axes, edges / unit, {"alerts": heights}, spell)


def _actor_row(actor: Source) -> list[str]:
    alert, distinct = actor.strongest, (actor.hosts - {None}, actor.ports - {None})
    counts = (f"{len(seen):,}{'+' * (len(seen) == MAX_DISTINCT)}" for seen in distinct)
    times = (f"{time:%Y-%m-%d %H:%M:%S}" if time else "" for time in (actor.first, actor.last))
    name = alert.source.address or f"Row {alert.row:,}"
    return [name, f"{alert.score:.3f}", f"{actor.alerts:,}", *counts, *times]


def _evidence(alert: FlowAlert) -> str:
    target = f" to {end}" if (end := str(alert.destination)) else ""
    return f"{alert.attack}{target}, in {alert.file}: {', '.join(map(str, alert.reasons))}"


def _actors(stats: RunStats) -> Section:
    actors = stats.actors.strongest(_ACTORS)
    header = "Source", "Top score", "Alerts", "Hosts", "Ports", "First, UTC", "Last, UTC"
    remarks = [_evidence(actor.strongest) for actor in actors]
    text = "Each source, with its strongest alert."
    if len(stats.actors) > len(actors):
        text += f" These are the {len(actors)} that score highest; --output has every alert."
    return Section(
        "Who did what", text, [TextTable(header, list(map(_actor_row, actors)), None, remarks)]
    )


def _ranking(heading: str, ranking: Ranking) -> TextTable:
    rows = [(key, f"{statuses.total():,}") for key, statuses in ranking.top(_TOP)]
    if len(ranking) > _TOP:
        rows.append((f"and {len(ranking) - _TOP:,} more", ""))
    return TextTable((heading, "Alerts"), rows)


def write_page(detection: Detection, counts: AlertCounts, path: Path) -> None:
    stats = detection.stats
    plots = [_scores(stats), _timeline(stats)] if stats.alerts else [_scores(stats)]
    sections = [Section("Overview", describe_quality(stats.quality()), plots=plots)]
    if notes := [
        f"{note.rstrip('.')}." for note in (*map(str, detection.failures()), *detection.notes())
    ]:
        sections.append(Section("What was not read", " ".join(notes)))
    if stats.alerts:
        grids = [_ranking(*item) for item in counts.rankings.items() if item[1]]
        sections += [_actors(stats), Section("Counts", grids=grids)]
    names = list_names([*(scan.table.name for scan in detection.scans), *detection.unreadable])
    summary = f"{detection.describe(f' of {names}')} {describe_drift(stats)}"
    write_report(path, "Flow alerts", summary, sections)

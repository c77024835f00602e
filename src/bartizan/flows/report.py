"""The HTML report of `flows detect`."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from bartizan.alerts.counts import AlertCounts, Ranking
from bartizan.alerts.flow import FlowAlert
from bartizan.alerts.html import Section, write_report
from bartizan.alerts.html.plots import Plot, histogram
from bartizan.alerts.sources import MAX_DISTINCT, Source
from bartizan.alerts.text_table import TextTable
from bartizan.flows.run import DetectionRun
from bartizan.flows.stats import SCORE_EDGES, RunStats

_BINS = 60
_MAX_RANKED, _MAX_SOURCES = 10, 100
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
# For a run shorter than each span: the seconds in one unit of the axis, and the format of a tick.
_TIME_AXES = {
    5 * _MINUTE: (1, "%H:%M:%S"),
    5 * _HOUR: (_MINUTE, "%H:%M"),
    5 * _DAY: (_HOUR, "%b %d %H:%M"),
    np.inf: (_DAY, "%b %d"),
}


def _plot_scores(stats: RunStats) -> Plot:
    heights = np.log10(1 + stats.score_counts)
    flagged = SCORE_EDGES[1:] > stats.threshold
    parts = {
        "ordinary": heights * ~flagged,
        f"from the threshold, {stats.threshold:.3f}": heights * flagged,
    }
    return histogram("Scores", ("score", "log₁₀ of rows"), SCORE_EDGES, parts)


def _plot_timeline(stats: RunStats) -> Plot:
    is_dated = stats.by_time.counts.total() == stats.alerts
    counts = (stats.by_time if is_dated else stats.by_row).counts
    moments = np.array(list(counts), float)
    extent = (moments.min(), moments.max() + 1) if is_dated else (0, stats.rows)
    heights, edges = np.histogram(moments, _BINS, extent, weights=list(counts.values()))
    bars = {"alerts": heights}
    if not is_dated:
        axes = "row", "alerts"
        return histogram("Alerts through the rows", axes, edges, bars, "{:,.0f}".format)
    # Ticks fall on round numbers, so the axis counts in the unit that a reader would.
    unit, clock = next(choice for span, choice in _TIME_AXES.items() if np.ptp(edges) < span)
    axes = f"UTC, from {datetime.fromtimestamp(edges[0], UTC):%Y-%m-%d}", "alerts"

    def spell(units: float) -> str:
        return datetime.fromtimestamp(round(units * unit), UTC).strftime(clock)

    return histogram("Alerts over time", axes, edges / unit, bars, spell)


def _source_row(source: Source) -> list[str]:
    alert, distinct = source.strongest, (source.hosts - {None}, source.ports - {None})
    counts = (f"{len(seen):,}{'+' * (len(seen) == MAX_DISTINCT)}" for seen in distinct)
    times = (f"{time:%Y-%m-%d %H:%M:%S}" if time else "" for time in (source.first, source.last))
    name = alert.source.address or f"Row {alert.row:,}"
    return [name, f"{alert.score:.3f}", f"{source.alerts:,}", *counts, *times]


def _evidence(alert: FlowAlert) -> str:
    """One line on an alert: its class, its target, and the features behind it."""
    target = f" to {end}" if (end := str(alert.destination)) else ""
    return f"{alert.attack}{target}, in {alert.file}: {', '.join(map(str, alert.reasons))}"


def _sources_section(stats: RunStats) -> Section:
    sources = stats.sources.strongest(_MAX_SOURCES)
    header = "Source", "Top score", "Alerts", "Hosts", "Ports", "First, UTC", "Last, UTC"
    remarks = [_evidence(source.strongest) for source in sources]
    text = "Each source, with its strongest alert."
    if len(stats.sources) > len(sources):
        text += f" These are the {len(sources)} that score highest; --output has every alert."
    table = TextTable(header, list(map(_source_row, sources)), None, remarks)
    return Section("Who did what", text, [table])


def _ranking(heading: str, ranking: Ranking) -> TextTable:
    rows = [(key, f"{statuses.total():,}") for key, statuses in ranking.top(_MAX_RANKED)]
    if len(ranking) > _MAX_RANKED:
        rows.append((f"and {len(ranking) - _MAX_RANKED:,} more", ""))
    return TextTable((heading, "Alerts"), rows)


def write_flow_report(
    path: Path, run: DetectionRun, counts: AlertCounts, summary: str, overview: str
) -> None:
    """Write the run's plots and tables. `summary` heads the page, and `overview` the plots."""
    stats = run.stats
    plots = [_plot_scores(stats), _plot_timeline(stats)] if stats.alerts else [_plot_scores(stats)]
    sections = [Section("Overview", overview, plots=plots)]
    if notes := [f"{note.rstrip('.')}." for note in (*map(str, run.failures()), *run.notes())]:
        sections.append(Section("What was not read", " ".join(notes)))
    if stats.alerts:
        rankings = [_ranking(*item) for item in counts.rankings.items() if item[1]]
        sections += [_sources_section(stats), Section("Counts", "", rankings)]
    write_report(path, "Flow alerts", summary, sections)

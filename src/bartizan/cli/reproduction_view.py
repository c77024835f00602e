"""A reproduced paper, for the terminal and as a report."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from bartizan.alerts.html import Section, write_report
from bartizan.alerts.html.plots import Plot, line_plot
from bartizan.alerts.text_table import TextTable
from bartizan.alerts.wording import counted
from bartizan.cli.console import out
from bartizan.papers.reproduction import MergedTable, Reproduction


def _format_mean(values: Sequence[float]) -> str:
    if not values:
        return ""
    return f"{fmean(values):,.2f}" + (f"±{stdev(values):.2f}" if len(values) > 1 else "")


def _text_table(result: MergedTable) -> TextTable:
    columns = list(next(iter(result.rows.values())))
    rows = [
        [name, *(_format_mean(figures.get(column, ())) for column in columns)]
        for name, figures in result.rows.items()
    ]
    return TextTable([f"{result.axis}:" if result.axis else result.unit, *columns], rows)


def _summary(reproduction: Reproduction) -> str:
    seeds, seconds = len(reproduction.seeds), fmean(reproduction.seconds)
    spread = ": the mean ± the standard deviation" if seeds > 1 else ""
    return f"{counted(seeds, 'seed')}{spread}. One took {seconds:,.0f} s."


def _versions(reproduction: Reproduction) -> str:
    return ", ".join(f"{name} {version}" for name, version in reproduction.versions.items())


def show(reproduction: Reproduction) -> None:
    for result in reproduction.results:
        out.print(result.title, style="bold")
        out.print(*filter(None, [result.note]), _text_table(result), "", crop=False)
    out.print(_summary(reproduction), _versions(reproduction), sep="\n")


def _curves(result: MergedTable) -> Iterator[Plot]:
    if result.axis:
        lines = {
            name: (np.array(list(points), float), np.mean(list(points.values()), axis=1))
            for name, points in result.rows.items()
        }
        yield line_plot("The mean of the seeds", (result.axis, result.unit), lines)


def write_page(reproduction: Reproduction, plots: Sequence[Sequence[Plot]], path: Path) -> None:
    sections = [
        Section(result.title, result.note, [_text_table(result)], [*_curves(result), *own])
        for result, own in zip(reproduction.results, plots, strict=True)
    ]
    files = TextTable(
        ("File", "SHA-256"), [(name, used.sha256) for name, used in reproduction.files.items()]
    )
    sections.append(Section("Versions and data", _versions(reproduction), [files]))
    first = "Notes, and plots of a single run, are those of the first seed."
    summary = " ".join([*reproduction.caveats(), _summary(reproduction), first])
    write_report(path, f"Reproducing {reproduction.paper}", summary, sections)

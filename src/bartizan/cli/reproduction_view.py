"""A reproduced paper, for the terminal and as a report."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from bartizan.alerts.html import Section, write_report
from bartizan.alerts.html.plots import Plot, line_plot
from bartizan.alerts.text_table import TextTable
from bartizan.cli.console import counted, out
from bartizan.papers.reproduction import Reproduction, Result


def _spell(values: Sequence[float]) -> str:
    if not values:
        return ""
    return f"{fmean(values):,.2f}" + (f"±{stdev(values):.2f}" if len(values) > 1 else "")


def to_grid(result: Result) -> TextTable:
    columns = list(next(iter(result.rows.values())))
    rows = [
        [name, *(_spell(figures.get(column, ())) for column in columns)]
        for name, figures in result.rows.items()
    ]
    return TextTable([f"{result.axis}:" if result.axis else result.unit, *columns], rows)


def caveats(study: Reproduction) -> Iterator[str]:
    if study.quick:
        yield "--quick uses few rows and steps, so these figures do not measure the methods."
    if others := [name for name, used in study.files.items() if not used.is_original]:
        yield f"These are not files whose checksums we know: {', '.join(others)}."


def _summary(study: Reproduction) -> str:
    spread = ": the mean ± the standard deviation" if len(study.seeds) > 1 else ""
    return f"{counted(len(study.seeds), 'seed')}{spread}. One took {fmean(study.seconds):,.0f} s."


def _versions(study: Reproduction) -> str:
    return ", ".join(f"{name} {version}" for name, version in study.versions.items())


def show(study: Reproduction) -> None:
    for result in study.results:
        out.print(result.title, style="bold")
        out.print(*filter(None, [result.note]), to_grid(result), "", crop=False)
    out.print(_summary(study), _versions(study), sep="\n")


def _curves(result: Result) -> Iterator[Plot]:
    if result.axis:
        lines = {
            name: (np.array(list(points), float), np.mean(list(points.values()), axis=1))
            for name, points in result.rows.items()
        }
        yield line_plot("The mean of the seeds", (result.axis, result.unit), lines)


def write_page(study: Reproduction, plots: Sequence[Sequence[Plot]], path: Path) -> None:
    sections = [
        Section(result.title, result.note, [to_grid(result)], [*_curves(result), *own])
        for result, own in zip(study.results, plots, strict=True)
    ]
    files = TextTable(
        ("File", "SHA-256"), [(name, used.sha256) for name, used in study.files.items()]
    )
    sections.append(Section("Versions and data", _versions(study), [files]))
    first = "Notes, and plots of a single run, are those of the first seed."
    summary = " ".join([*caveats(study), _summary(study), first])
    write_report(path, f"Reproducing {study.paper}", summary, sections)

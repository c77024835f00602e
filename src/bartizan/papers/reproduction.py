"""Run a paper's experiment with several seeds, and merge the tables that it makes."""

import os
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from time import perf_counter
from typing import TypeAlias, TypeVar

import msgspec

from bartizan.alerts.html.plots import Plot
from bartizan.learn.loop import OnProgress
from bartizan.papers.originals import DataFolder, UsedFile

_Item = TypeVar("_Item")
Figures: TypeAlias = dict[str, float]

_PACKAGES = (
    *("bartizan", "equinox", "gensim", "imbalanced-learn", "jax", "numba", "numpy", "optax"),
    *("polars", "scikit-learn"),
)


@dataclass(frozen=True)
class RunContext:
    """What an experiment needs for one run: its data, a seed, and where to report progress."""

    data_folder: DataFolder
    seed: int
    quick: bool
    progress: OnProgress

    def pick(self, full: _Item, quick: _Item) -> _Item:
        """Choose the setting for a full run, or for a run with `--quick`."""
        return quick if self.quick else full

    def track(self, stage: str, items: Sequence[_Item]) -> Iterator[_Item]:
        """Yield the items, and report progress through them."""
        stage = f"Seed {self.seed}: {stage}"
        for done, item in enumerate(items):
            self.progress(stage, done, len(items))
            yield item
        self.progress(stage, len(items), len(items))


@dataclass(frozen=True)
class Table:
    """One seed's figures, by row and column. They are percentages unless `unit` says otherwise.

    With an `axis`, the columns are points along it, and the report draws each row as a curve.
    """

    title: str
    note: str
    rows: dict[str, Figures]
    unit: str = "%"
    axis: str | None = None
    plots: Sequence[Plot] = ()


Experiment: TypeAlias = Callable[[RunContext], Iterable[Table]]


class MergedTable(msgspec.Struct):
    """A table with every seed's figures. Its note is the first seed's."""

    title: str
    note: str
    unit: str
    axis: str | None
    rows: dict[str, dict[str, list[float]]]


class Reproduction(msgspec.Struct):
    """The record of a reproduced paper, which `reproduce` writes as JSON."""

    paper: str
    quick: bool
    seeds: list[int]
    seconds: list[float]  # that each seed took
    versions: dict[str, str]
    files: dict[str, UsedFile]
    results: list[MergedTable]

    def caveats(self) -> Iterator[str]:
        """Why these figures may not be comparable with the paper's."""
        if self.quick:
            yield "--quick uses few rows and steps, so these figures do not measure the methods."
        if others := [name for name, used in self.files.items() if not used.is_original]:
            yield f"These are not files whose checksums we know: {', '.join(others)}."


def _versions() -> dict[str, str]:
    import xgboost  # its distribution has two names

    machine = f"{platform.platform(terse=True)} {platform.machine()}, {os.cpu_count()} CPUs"
    found = {name: version(name) for name in _PACKAGES} | {"xgboost": xgboost.__version__}
    return found | {"python": platform.python_version(), "machine": machine}


def _merge(tables: Sequence[Table]) -> MergedTable:
    first = tables[0]
    rows = {
        name: {column: [float(table.rows[name][column]) for table in tables] for column in figures}
        for name, figures in first.rows.items()
    }
    return MergedTable(first.title, first.note, first.unit, first.axis, rows)


def load_experiment(paper: str) -> Experiment:
    """Import a paper's experiment, by the name that the command line gives the paper."""
    run: Experiment = import_module(f"bartizan.papers.{paper.replace('-', '_')}.experiment").run
    return run


def run_seeds(
    paper: str, data_folder: DataFolder, seeds: int, quick: bool, progress: OnProgress
) -> tuple[Reproduction, list[Sequence[Plot]]]:
    """Run a paper's experiment once for each seed.

    Return the merged results, and the first seed's plots for each of them.
    """
    experiment, runs, seconds = load_experiment(paper), [], []
    for seed in range(seeds):
        started = perf_counter()
        runs.append(list(experiment(RunContext(data_folder, seed, quick, progress))))
        seconds.append(round(perf_counter() - started, 1))
    results = [_merge(tables) for tables in zip(*runs, strict=True)]
    numbers, plots = list(range(seeds)), [table.plots for table in runs[0]]
    record = Reproduction(paper, quick, numbers, seconds, _versions(), data_folder.used, results)
    return record, plots

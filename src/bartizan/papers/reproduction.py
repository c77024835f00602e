"""What an experiment is given, the tables that it makes, and their record over several seeds."""

import os
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from time import perf_counter
from typing import TypeAlias, TypeVar

import msgspec

from bartizan.alerts.html.plots import Plot
from bartizan.learn.loop import OnProgress
from bartizan.papers.originals import DataFolder, Used

_Item = TypeVar("_Item")
Figures: TypeAlias = dict[str, float]

_PACKAGES = (
    *("bartizan", "equinox", "gensim", "imbalanced-learn", "jax", "numba", "numpy", "optax"),
    *("polars", "scikit-learn"),
)


@dataclass(frozen=True)
class Trial:
    """One seed of one paper."""

    data_folder: DataFolder
    seed: int
    quick: bool
    report: OnProgress

    def pick(self, full: _Item, quick: _Item) -> _Item:
        return quick if self.quick else full

    def track(self, stage: str, items: Sequence[_Item]) -> Iterator[_Item]:
        stage = f"Seed {self.seed}: {stage}"
        for done, item in enumerate(items):
            self.report(stage, done, len(items))
            yield item
        self.report(stage, len(items), len(items))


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
    plots: Sequence[Plot] = field(default=(), repr=False)


Experiment: TypeAlias = Callable[[Trial], Iterable[Table]]


class Result(msgspec.Struct):
    """A table with every seed's figures. Its note is the first seed's."""

    title: str
    note: str
    unit: str
    axis: str | None
    rows: dict[str, dict[str, list[float]]]


class Reproduction(msgspec.Struct):
    paper: str
    quick: bool
    seeds: list[int]
    seconds: list[float]  # that each seed took
    versions: dict[str, str]
    files: dict[str, Used]
    results: list[Result]


def _versions() -> dict[str, str]:
    import xgboost  # its distribution has two names

    machine = f"{platform.platform(terse=True)} {platform.machine()}, {os.cpu_count()} CPUs"
    found = {name: version(name) for name in _PACKAGES} | {"xgboost": xgboost.__version__}
    return found | {"python": platform.python_version(), "machine": machine}


def _merge(tables: Sequence[Table]) -> Result:
    first = tables[0]
    rows = {
        name: {column: [float(table.rows[name][column]) for table in tables] for column in figures}
        for name, figures in first.rows.items()
    }
    return Result(first.title, first.note, first.unit, first.axis, rows)


def conduct(
    paper: str, experiment: Experiment, trials: Sequence[Trial]
) -> tuple[Reproduction, list[Sequence[Plot]]]:
    """Return the study, and the first seed's plots for each of its results."""
    runs, seconds = [], []
    for trial in trials:
        started = perf_counter()
        runs.append(list(experiment(trial)))
        seconds.append(round(perf_counter() - started, 1))
    results = [_merge(tables) for tables in zip(*runs, strict=True)]
    first, seeds = trials[0], [trial.seed for trial in trials]
    study = Reproduction(
        paper, first.quick, seeds, seconds, _versions(), first.data_folder.used, results
    )
    return study, [table.plots for table in runs[0]]

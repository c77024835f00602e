"""KDD-99 and NSL-KDD, as rows to learn from and rows to test on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from bartizan.errors import InputError
from bartizan.flows.dataset import read_labelled
from bartizan.papers.originals import DataFolder
from bartizan.tabular.labels import is_attack

_MIN_ROWS = 20


class Sides(NamedTuple):
    """Both in random order, so that the first rows are a fair sample."""

    usual: pl.DataFrame
    odd: pl.DataFrame

    def head(self, usual: int) -> "Sides":
        """At most so many usual rows, and a quarter as many odd ones."""
        return Sides(self.usual.head(usual), self.odd.head(usual // 4))


@dataclass(frozen=True)
class Task:
    """Detectors learn from `known.usual`. `known.odd` serves only to place a threshold."""

    name: str
    note: str
    known: Sides
    test: Sides

    def __post_init__(self) -> None:
        if min(rows.height for rows in (*self.known, *self.test)) < _MIN_ROWS:
            raise InputError(f"{self.name} needs {_MIN_ROWS} normal rows and attacks in each half")


def _read(data_folder: DataFolder, file: str, seed: int) -> Sides:
    features, labels = read_labelled(data_folder.path(file))
    order = np.random.default_rng(seed).permutation(features.height)
    features, attacks = features[order], is_attack(labels, None)[order]
    return Sides(features.filter(~attacks), features.filter(attacks))


def _halve(table: Sides) -> tuple[Sides, Sides]:
    usual, odd = table.usual.height // 2, table.odd.height // 2
    return Sides(table.usual[:usual], table.odd[:odd]), Sides(table.usual[usual:], table.odd[odd:])


def read_tasks(data_folder: DataFolder, seed: int) -> tuple[Task, Task, Task]:
    """The paper's task first."""
    kdd = _read(data_folder, "kddcup.data_10_percent.gz", seed)
    known, test = _halve(Sides(usual=kdd.odd, odd=kdd.usual))
    copies = test.usual.hash_rows().is_in(known.usual.hash_rows().implode()).to_numpy().mean()
    flipped = (
        "Attacks count as normal, and ordinary traffic as the anomaly. "
        f"{copies:.1%} of the normal test rows are exact copies of a training row."
    )
    distinct = Sides(*(rows.unique(maintain_order=True) for rows in kdd))
    # Keeping first copies puts the commonest rows first, so shuffle again.
    distinct = Sides(*(rows.sample(fraction=1, shuffle=True, seed=seed) for rows in distinct))
    nsl = _read(data_folder, "KDDTrain.zip", seed), _read(data_folder, "KDDTest+.txt", seed)
    return (
        Task("KDD-99, labels flipped", flipped, known, test),
        Task("KDD-99, attacks as anomalies", "Each distinct row is kept once.", *_halve(distinct)),
        Task("NSL-KDD", "Trained on KDDTrain+, and tested on KDDTest+.", *nsl),
    )

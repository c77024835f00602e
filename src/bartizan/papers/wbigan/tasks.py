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


class RowsByClass(NamedTuple):
    """Normal and anomalous rows, each in random order so that the first are a fair sample."""

    normal: pl.DataFrame
    anomalous: pl.DataFrame

    def head(self, normal: int) -> "RowsByClass":
        """At most this many normal rows, and a quarter as many anomalous rows."""
        return RowsByClass(self.normal.head(normal), self.anomalous.head(normal // 4))


@dataclass(frozen=True)
class Task:
    """One data set, split into known rows and test rows.

    Detectors learn from `known.normal`. `known.anomalous` serves only to place a threshold.
    """

    name: str
    note: str
    known: RowsByClass
    test: RowsByClass

    def __post_init__(self) -> None:
        if min(rows.height for rows in (*self.known, *self.test)) < _MIN_ROWS:
            raise InputError(f"{self.name} needs {_MIN_ROWS} normal rows and attacks in each half")


def _read(data_folder: DataFolder, file: str, seed: int) -> RowsByClass:
    features, labels = read_labelled(data_folder.path(file))
    order = np.random.default_rng(seed).permutation(features.height)
    features, attacks = features[order], is_attack(labels, None)[order]
    return RowsByClass(features.filter(~attacks), features.filter(attacks))


def _halve(table: RowsByClass) -> tuple[RowsByClass, RowsByClass]:
    first = RowsByClass(*(rows[: rows.height // 2] for rows in table))
    return first, RowsByClass(*(rows[rows.height // 2 :] for rows in table))


def read_tasks(data_folder: DataFolder, seed: int) -> tuple[Task, Task, Task]:
    """The paper's own task, and then two in which attacks are the anomalies."""
    kdd = _read(data_folder, "kddcup.data_10_percent.gz", seed)
    known, test = _halve(RowsByClass(normal=kdd.anomalous, anomalous=kdd.normal))
    copies = test.normal.hash_rows().is_in(known.normal.hash_rows().implode()).to_numpy().mean()
    flipped = (
        "Attacks count as normal, and ordinary traffic as the anomaly. "
        f"{copies:.1%} of the normal test rows are exact copies of a training row."
    )
    distinct = RowsByClass(*(rows.unique(maintain_order=True) for rows in kdd))
    # Keeping first copies puts the commonest rows first, so shuffle again.
    distinct = RowsByClass(*(rows.sample(fraction=1, shuffle=True, seed=seed) for rows in distinct))
    nsl = _read(data_folder, "KDDTrain.zip", seed), _read(data_folder, "KDDTest+.txt", seed)
    return (
        Task("KDD-99, labels flipped", flipped, known, test),
        Task("KDD-99, attacks as anomalies", "Each distinct row is kept once.", *_halve(distinct)),
        Task("NSL-KDD", "Trained on KDDTrain+, and tested on KDDTest+.", *nsl),
    )

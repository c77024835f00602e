"""The paper's data sets, cleaned, split and scaled as it describes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from bartizan.errors import InputError
from bartizan.flows.dataset import read_labelled
from bartizan.native.records import Array
from bartizan.papers.originals import DataFolder
from bartizan.tabular.encoder import Encoder
from bartizan.tabular.labels import is_attack

_SAMPLE = "web_attacks_balanced.zip"
_NAMES = {
    _SAMPLE: "CICIDS2017 sample",
    "Thursday-WorkingHours-Morning-WebAttacks.pcap_ISCX.csv": "CICIDS2017",
    "xss_pages.csv": "Pages",
}
_PAPER_BENIGN = 140_008
_PAYLOAD = ["Total Length of Fwd Packets", "Total Length of Bwd Packets"]
_MIN_ROWS = 10


class Rows(NamedTuple):
    """Scaled features, and which rows are XSS."""

    matrix: Array
    is_xss: Array


@dataclass(frozen=True)
class Task:
    """One data set, split into training and test rows."""

    name: str
    note: str
    features: list[str]
    benign_weight: float  # how many of the paper's benign rows each of ours stands for
    training: Rows
    test: Rows
    scaler: MinMaxScaler

    def with_attacks(self, count: int) -> Self:
        """Keep only the first attacks of the training rows, which are in random order."""
        matrix, is_xss = self.training
        kept = ~is_xss | (is_xss.cumsum() <= count)
        return replace(self, training=Rows(matrix[kept], is_xss[kept]))


def _xss_and_benign(data_folder: DataFolder, file: str) -> tuple[pl.DataFrame, Array]:
    """Read the features, and which rows are XSS. Attacks of other named classes are left out."""
    features, labels = read_labelled(data_folder.path(file))
    attacks, named = is_attack(labels, None), labels.str.contains("(?i)xss")
    kept = (~attacks | (named if named.any() else attacks)).fill_null(False)
    return features.filter(kept), attacks.filter(kept).to_numpy()


def _describe(features: pl.DataFrame, is_xss: Array, weight: float) -> str:
    xss, benign = is_xss.sum(), (~is_xss).sum()
    note = f"{xss:,} XSS and {benign:,} benign rows before duplicates are dropped."
    if weight != 1:
        note += (
            f" Each benign row counts {weight:.1f} times, in training and in every measure, to "
            f"stand for the paper's {_PAPER_BENIGN:,}."
        )
    if set(_PAYLOAD) <= set(features.columns):
        empty = (features[_PAYLOAD].filter(is_xss).sum_horizontal() == 0).sum()
        note += f" {empty:,} of the {xss:,} XSS flows carry no payload."
    return note


def _prepare(data_folder: DataFolder, file: str, seed: int) -> Task:
    features, is_xss = _xss_and_benign(data_folder, file)
    distinct = features.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    if np.bincount(is_xss[distinct], minlength=2).min() < _MIN_ROWS:
        raise InputError(f"{file} needs at least {_MIN_ROWS} distinct XSS rows and benign ones")
    weight = _PAPER_BENIGN / (~is_xss).sum() if file == _SAMPLE else 1
    training, test = train_test_split(
        np.flatnonzero(distinct), test_size=0.3, random_state=seed, stratify=is_xss[distinct]
    )
    matrix = Encoder.fit(features[training]).encode(features, np.float64)
    steps = make_pipeline(
        SimpleImputer(keep_empty_features=True), VarianceThreshold(), MinMaxScaler()
    )
    steps.fit(matrix[training])
    parts = (Rows(steps.transform(matrix[rows]), is_xss[rows]) for rows in (training, test))
    names, note = steps.get_feature_names_out(features.columns), _describe(features, is_xss, weight)
    return Task(_NAMES[file], note, list(names), weight, next(parts), next(parts), steps[-1])


def read_tasks(data_folder: DataFolder, seed: int) -> Iterator[Task]:
    """A task for each data set in the folder, or else for the downloadable sample."""
    for file in [file for file in _NAMES if data_folder.has(file)] or [_SAMPLE]:
        yield _prepare(data_folder, file, seed)

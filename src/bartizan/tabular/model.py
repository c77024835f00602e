"""What `flows detect` needs from a model of any kind."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from bartizan.native.records import Array
from bartizan.tabular.encoder import Encoder

CLASSIFIER, BASELINE = "flow-xgboost", "flow-bigan"
_REASONS = 3


class Explanation(NamedTuple):
    """For each row, its class and the features that raised its score most."""

    attacks: Sequence[str]
    features: Array  # (rows, reasons) places among the encoder's features
    contributions: Array  # (rows, reasons)
    expected: pl.DataFrame | None = None


def strongest(contributions: Array) -> tuple[Array, Array]:
    features = np.argsort(-contributions, axis=1, kind="stable")[:, :_REASONS]
    return features, np.take_along_axis(contributions, features, axis=1)


class FlowCard(Protocol):
    @property
    def encoder(self) -> Encoder: ...
    @property
    def threshold(self) -> float: ...
    @property
    def label(self) -> str | None: ...
    @property
    def benign(self) -> str | None: ...
    @property
    def dialect(self) -> str | None: ...
    @property
    def false_alarm_rate(self) -> float | None: ...


class FlowModel(Protocol):
    @property
    def card(self) -> FlowCard: ...
    def score(self, matrix: Array) -> Array: ...
    def explain(self, matrix: Array) -> Explanation: ...

"""Why a model flagged a row, in a form that the baseline and the classifier share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from bartizan.native.records import Array

_REASONS = 3


class Explanation(NamedTuple):
    """For each row, its class and the features that raised its score most."""

    attacks: Sequence[str]
    features: Array  # (rows, reasons) indices among the encoder's features
    contributions: Array  # (rows, reasons)
    expected: pl.DataFrame | None = None


def strongest(contributions: Array) -> tuple[Array, Array]:
    """The indices and the values of the largest contributions in each row."""
    features = np.argsort(-contributions, axis=1, kind="stable")[:, :_REASONS]
    return features, np.take_along_axis(contributions, features, axis=1)

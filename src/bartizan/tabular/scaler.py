"""Scale an encoded table to the inputs of a network, and back.

A number takes one input, and a category one for each of its values. A feature that had missing
values in training takes one more, which is set where the value is missing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from bartizan.native.records import Array
from bartizan.tabular.encoder import Encoder, Feature

# `range` maps the smallest and largest value to 0 and 1. `rank` maps each value to its rank, so
# that no tail is heavy and a value that many rows share comes back exactly. `log` compresses tails
# but keeps going past them, as anomalies need.
Scaling: TypeAlias = Literal["range", "rank", "log"]
_KNOTS = 256


def signed_exp(logs: Array) -> Array:
    values: Array = np.copysign(np.expm1(np.abs(logs)), logs)
    return values


def signed_log(values: Array) -> Array:
    logs: Array = np.copysign(np.log1p(np.abs(values)), values)
    return logs


def _fit_knots(values: Array, scaling: Scaling) -> Array:
    values = values[~np.isnan(values)].astype(np.float64)
    if not len(values):
        values = np.zeros(1)
    if scaling == "rank":
        return np.quantile(values, np.linspace(0, 1, _KNOTS))
    if scaling == "range":
        return np.array([values.min(), values.max()])
    logs = signed_log(values)
    return np.array([logs.min(), logs.max()])


@dataclass(frozen=True)
class Scaler:
    """Scales numbers to about 0 to 1 and one-hot encodes categories, and undoes both."""

    encoder: Encoder
    scaling: Scaling
    knots: Array  # (features, knots): the values that map to evenly spaced points from 0 to 1

    @classmethod
    def fit(cls, encoder: Encoder, matrix: Array, scaling: Scaling) -> Self:
        return cls(encoder, scaling, np.array([_fit_knots(values, scaling) for values in matrix.T]))

    def blocks(self) -> Iterator[tuple[Feature, slice, Array]]:
        """Yield each feature with its inputs and knots. Its "missing" input follows the slice."""
        start = 0
        for feature, knots in zip(self.encoder.features, self.knots, strict=True):
            end = start + (1 if feature.categories is None else len(feature.categories))
            yield feature, slice(start, end), knots
            start = end + feature.has_missing

    @property
    def input_features(self) -> Array:
        """For each input, the index of its feature."""
        widths = [
            inputs.stop - inputs.start + feature.has_missing for feature, inputs, _ in self.blocks()
        ]
        return np.repeat(np.arange(len(widths)), widths)

    def scale(self, matrix: Array) -> Array:
        scaled = np.zeros((len(matrix), len(self.input_features)), np.float32, order="F")
        for values, (feature, inputs, knots) in zip(matrix.T, self.blocks(), strict=True):
            if feature.categories is None:
                scaled[:, inputs.start] = np.nan_to_num(self.scale_numbers(values, knots))
            else:
                scaled[:, inputs] = values[:, None] == np.arange(len(feature.categories))
            if feature.has_missing:
                scaled[:, inputs.stop] = np.isnan(values)
        return scaled

    def unscale(self, scaled: Array) -> Array:
        """Turn network outputs into valid rows: whole numbers where needed, one category each."""
        matrix = np.full((len(scaled), len(self.knots)), np.nan)
        for values, (feature, inputs, knots) in zip(matrix.T, self.blocks(), strict=True):
            if feature.categories is None:
                numbers = self._unscale_numbers(scaled[:, inputs.start].astype(np.float64), knots)
                values[:] = numbers.round() if feature.whole else numbers
            elif feature.categories:
                values[:] = scaled[:, inputs].argmax(axis=1)
            if feature.has_missing:
                values[scaled[:, inputs.stop] > 0.5] = np.nan
        return matrix

    def scale_numbers(self, values: Array, knots: Array) -> Array:
        if self.scaling == "rank":  # tied values take the middle of the ranks that they share
            ranks = np.linspace(0, 1, len(knots))
            lowest = -np.interp(-values, -knots[::-1], -ranks[::-1])
            middle: Array = (np.interp(values, knots, ranks) + lowest) / 2
            return middle
        low, high = knots.tolist()
        values = signed_log(values) if self.scaling == "log" else values
        scaled: Array = (values - low) / (high - low or 1)
        return scaled

    def _unscale_numbers(self, scaled: Array, knots: Array) -> Array:
        values: Array = np.interp(scaled, np.linspace(0, 1, len(knots)), knots)
        return signed_exp(values) if self.scaling == "log" else values

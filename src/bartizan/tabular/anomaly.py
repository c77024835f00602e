"""How unusual a row is to a trained BiGAN, and in which features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bartizan.native.records import Array
from bartizan.tabular import mlp
from bartizan.tabular.bigan import LEAK, BiGAN
from bartizan.tabular.encoder import OTHER
from bartizan.tabular.mlp import Layer
from bartizan.tabular.scaler import Scaler

_Value = TypeVar("_Value")

_BLOCK = 512  # rows at a time, to stay in the CPU's cache
# Past this many standard deviations, distance counts by its logarithm. Otherwise one rare flag in
# ordinary traffic would outweigh an attack that is off in ten features.
_KNEE = 0.4
_FARTHEST = 1e6  # in standard deviations; keeps the arithmetic finite


class Terms(NamedTuple, Generic[_Value]):
    """The parts of a score."""

    residual: _Value  # L1, between x and G(E(x))
    first_layer: _Value  # L1, between what the critic's layers make of those two
    second_layer: _Value
    from_prototype: _Value  # between E(x) and the nearest of the usual codes
    from_codes: _Value  # Mahalanobis, between E(x) and all the usual codes
    from_median: _Value  # L1, between x and the median row


@dataclass(frozen=True)
class Standardiser:
    """Encoded rows to the network's units and back, and what training never had."""

    scaler: Scaler
    median: Array  # (units,)
    spread: Array  # (units,)
    had_other: Array  # (features,) whether rows had categories too rare to keep

    def standardise(self, matrix: Array) -> Array:
        rows = (self.scaler.scale(matrix) - self.median) / self.spread
        if (gaps := np.isnan(matrix)).any():  # a missing number is judged as such, not as a 0
            numbers = [
                (place, units.start)
                for place, (feature, units, _) in enumerate(self.scaler.blocks())
                if feature.categories is None
            ]
            for place, unit in numbers:
                rows[gaps[:, place], unit] = 0
        rows = rows.clip(-_FARTHEST, _FARTHEST, out=rows)
        softened: Array = _KNEE * np.arcsinh(rows / _KNEE) if self.scaler.scaling == "log" else rows
        return softened

    def deviations(self, rows: Array) -> Array:
        """Standardised rows with their tails at full length again."""
        is_softened = self.scaler.scaling == "log"
        return _KNEE * np.sinh(_double(rows) / _KNEE) if is_softened else rows

    def restore(self, rows: Array) -> Array:
        return self.scaler.unscale(self.deviations(rows) * self.spread + self.median)

    def novelties(self, matrix: Array) -> Array:
        """(rows, features): a new category, a first gap, or a change in a constant."""
        novel = np.zeros(matrix.shape, bool, order="F")
        for place, (feature, _, knots) in enumerate(self.scaler.blocks()):
            values = matrix[:, place]
            if feature.categories is not None:
                novel[:, place] = (values == OTHER) & ~self.had_other[place]
            elif knots[0] == knots[-1]:
                novel[:, place] = abs(self.scaler.scale_numbers(values, knots)) > 1e-6
            if not feature.gaps:
                novel[:, place] |= np.isnan(values)
        return novel


@dataclass(frozen=True)
class AnomalyScorer:
    """The network, and where its codes usually lie."""

    network: BiGAN
    prototypes: Array  # (prototypes, latent)
    code_mean: Array  # (latent,)
    whitening: Array  # (latent, latent)

    @cached_property
    def _precise(self) -> BiGAN:
        """A matrix product rounds each row by its place among the others. In double precision,
        that is too little to show."""
        return BiGAN(*([Layer(*map(_double, layer)) for layer in part] for part in self.network))

    def terms(self, rows: Array) -> Array:
        """(rows, terms) for standardised rows."""
        terms = np.empty((len(Terms._fields), len(rows)))
        for start in range(0, len(rows), _BLOCK):
            terms[:, start : start + _BLOCK] = self._block_terms(
                _double(rows[start : start + _BLOCK])
            )
        return terms.T

    def _block_terms(self, rows: Array) -> Terms[Array]:
        codes, rebuilt = self._precise.rebuild(rows)
        first, second = self._precise.feature_gaps(rows, codes, rebuilt)
        closeness = codes.astype(np.float32) @ self.prototypes.T  # this only picks one
        closeness -= _squared_norms(self.prototypes) / 2
        nearest = _squared_norms(codes - self.prototypes[closeness.argmax(axis=1)])
        whitened = _squared_norms((codes - self.code_mean) @ self.whitening)
        residual = mlp.l1_norms(rows - rebuilt)
        return Terms(
            residual, first, second, np.sqrt(nearest), np.sqrt(whitened), mlp.l1_norms(rows)
        )

    def nearest_usual(self, rows: Array) -> Array:
        """For each row, the nearest row that the generator makes from a usual code.

        G(E(x)) itself will not do as an expectation: one wild feature drags the others with it.
        """
        usual = mlp.apply(self.network.generator, self.prototypes, LEAK)
        distances = np.array([mlp.l1_norms(rows - candidate) for candidate in usual])
        nearest: Array = usual[distances.argmin(axis=0)]
        return nearest


def _double(array: Array) -> Array:
    return np.ascontiguousarray(array, np.float64)


def _squared_norms(rows: Array) -> Array:
    norms: Array = np.einsum("ij,ij->i", rows, rows)
    return norms

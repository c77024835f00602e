"""How unusual a row is to a trained BiGAN, and in which features."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bartizan.flows import mlp
from bartizan.flows.bigan import LEAK, BiGAN
from bartizan.flows.encoder import OTHER
from bartizan.flows.scaler import Scaler
from bartizan.native.records import Array

_Value = TypeVar("_Value")

# Rows go through in blocks of exactly this size, so they stay in the CPU's cache and their
# arithmetic is the same whatever rows come with them.
_BLOCK = 512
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
class Units:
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

    def restore(self, rows: Array) -> Array:
        if self.scaler.scaling == "log":
            rows = _KNEE * np.sinh(rows.astype(np.float64) / _KNEE)
        return self.scaler.unscale(rows * self.spread + self.median)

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
class Judge:
    """The network, and where its codes usually lie."""

    network: BiGAN
    prototypes: Array  # (prototypes, latent)
    code_mean: Array  # (latent,)
    whitening: Array  # (latent, latent)

    def terms(self, rows: Array) -> Array:
        """(rows, terms) for standardised rows."""
        terms = np.empty((len(rows), len(Terms._fields)))
        block = np.zeros((_BLOCK, rows.shape[1]), np.float32)
        for start in range(0, len(rows), _BLOCK):
            size = min(_BLOCK, len(rows) - start)
            block[:size] = rows[start : start + size]
            terms[start : start + size] = np.transpose(self._block_terms(block))[:size]
        return terms

    def _block_terms(self, rows: Array) -> Terms[Array]:
        codes, rebuilt = self.network.rebuild(rows)
        first, second = self.network.feature_gaps(rows, codes, rebuilt)
        closeness = self.prototypes @ codes.T - (self.prototypes**2).sum(axis=1, keepdims=True) / 2
        nearest = np.maximum(_squared_norms(codes) - 2 * closeness.max(axis=0), 0)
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


def _squared_norms(rows: Array) -> Array:
    norms: Array = np.einsum("ij,ij->i", rows, rows)
    return norms

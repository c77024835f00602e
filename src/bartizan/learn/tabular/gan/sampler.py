"""New, valid rows for rare classes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.neighbors import NearestNeighbors

from bartizan.learn.tabular.gan.presets import GANPreset, Variant
from bartizan.learn.tabular.gan.trainer import GAN, train_gan
from bartizan.native.records import Array
from bartizan.tabular.encoder import Encoder
from bartizan.tabular.scaler import Scaler

MIN_ROWS = 2
_BLOCK = 2048
_MIN_APPROVED = 0.05
_NEIGHBOURS = 5
_MAX_NEIGHBOURS_PER_CLASS = 20_000
_CANDIDATES_PER_ROW = 6


@dataclass(frozen=True)
class _ClassModel:
    gan: GAN
    index: int
    scaler: Scaler
    real: Array  # the class's encoded rows


class GANSampler:
    """Generates encoded rows for rare classes.

    Making a sampler trains its GANs. Each of the `rare` classes needs at least `MIN_ROWS` rows.
    """

    def __init__(
        self,
        encoder: Encoder,
        matrix: Array,
        labels: Array,
        rare: Iterable[int],
        variant: Variant,
        preset: GANPreset,
        seed: int,
    ) -> None:
        self._preset, self._random = preset, np.random.default_rng(seed)
        self._matrix, self._labels = matrix, labels
        self._scaler = Scaler.fit(encoder, matrix, preset.scaling)
        real = {label: matrix[labels == label] for label in rare}
        scalers = {
            label: Scaler.fit(encoder, rows, "rank") if preset.scaling == "rank" else self._scaler
            for label, rows in real.items()
        }
        self._models: dict[int, _ClassModel] = {}
        for group in [list(real)] if variant.conditional and real else [[label] for label in real]:
            scaled = [scalers[label].scale(real[label]) for label in group]
            gan = train_gan(scaled, variant, preset, self._random)
            for index, label in enumerate(group):
                self._models[label] = _ClassModel(gan, index, scalers[label], real[label])

    def losses(self, label: int) -> Array:
        return self._models[label].gan.losses

    def sample(self, label: int, count: int) -> Array:
        """Encoded rows to add: generated ones, then the preset's share of repeated real ones."""
        generated = self.generate(label, count - int(count * self._preset.repeated))
        real = self._random.permutation(self._models[label].real)
        return np.concatenate([generated, _cycle(real, count - len(generated))])

    def generate(self, label: int, count: int) -> Array:
        """Generate rows that the critic and the nearest real rows approve of.

        If too few are approved, they are repeated. If none is, the result is empty.
        """
        kept, tried = self._matrix[:0], 0
        for rows in self._approved_by_critic(self._models[label]):
            tried += len(rows)
            if self._preset.neighbours_approve:
                rows = rows[self._lie_among_their_class(rows, label)]
            kept = np.concatenate([kept, rows])
            if len(kept) >= count or tried >= _CANDIDATES_PER_ROW * count:
                break
        return _cycle(kept, count) if len(kept) else kept

    def _approved_by_critic(self, model: _ClassModel) -> Iterator[Array]:
        gan, index = model.gan, model.index
        real_scores = gan.criticise(index, model.scaler.scale(model.real))
        cutoff = np.percentile(real_scores, self._preset.approval)
        low, high = np.fmin.reduce(model.real), np.fmax.reduce(model.real)
        while True:
            rows = gan.generate(index, _BLOCK, self._random)
            scores = gan.criticise(index, rows)
            # A critic far ahead of the generator approves nothing, so its top few always pass.
            refused = scores < min(cutoff, np.quantile(scores, 1 - _MIN_APPROVED))
            yield model.scaler.unscale(rows[~refused]).clip(low, high)

    @cached_property
    def _neighbourhood(self) -> tuple[NearestNeighbors, Array]:
        classes = (np.flatnonzero(self._labels == label) for label in np.unique(self._labels))
        shuffled = map(self._random.permutation, classes)
        rows = np.concatenate([members[:_MAX_NEIGHBOURS_PER_CLASS] for members in shuffled])
        return NearestNeighbors().fit(self._scaler.scale(self._matrix[rows])), self._labels[rows]

    def _lie_among_their_class(self, rows: Array, label: int) -> Array:
        """Whether most of each row's nearest real rows are of its class.

        The critic has seen no other class, so it cannot tell when a row strays into one.
        """
        search, labels = self._neighbourhood
        voters = min(_NEIGHBOURS, len(self._models[label].real))
        nearest = search.kneighbors(self._scaler.scale(rows), voters, return_distance=False)
        majority: Array = (labels[nearest] == label).mean(axis=1) >= 0.5
        return majority


def _cycle(rows: Array, count: int) -> Array:
    return rows[np.arange(count) % len(rows)]

"""Ways to make up for rare classes, each ending in the same XGBoost."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import xgboost
from imblearn.over_sampling import SMOTE

from bartizan.learn.tabular.gan.presets import Preset, Variant
from bartizan.learn.tabular.gan.sampler import Sampler
from bartizan.native.records import Array
from bartizan.tabular.classifier import feature_types, for_trees
from bartizan.tabular.encoder import Encoder
from bartizan.tabular.labels import BENIGN
from bartizan.tabular.scaler import Scaler

_BOOSTING = {"eta": 0.3, "max_depth": 4}  # with _ROUNDS, the paper's settings
_ROUNDS = 100
_SMOTE_NEIGHBOURS = 5
_MAX_CLASS_ROWS = 50_000  # no class is filled beyond this


@dataclass(frozen=True)
class Balancing:
    method: Literal["none", "weights", "smote", "gan"]
    fill: float = 0  # each attack class is filled to this share of the benign rows


def boost(
    encoder: Encoder, matrix: Array, labels: Array, weights: Array | None = None
) -> xgboost.Booster:
    classes = int(labels.max()) + 1
    objective = {"objective": "multi:softprob", "num_class": classes}
    rows = xgboost.QuantileDMatrix(
        for_trees(encoder, matrix),
        labels,
        weight=weights,
        feature_types=feature_types(encoder),
        enable_categorical=True,
    )
    return xgboost.train(
        _BOOSTING | (objective if classes > 2 else {"objective": "binary:logistic"}), rows, _ROUNDS
    )


@dataclass(frozen=True)
class TrainingSet:
    """One set of training rows. Its GAN is trained once, however many rows are then drawn."""

    encoder: Encoder
    matrix: Array
    labels: Array
    variant: Variant
    preset: Preset
    seed: int

    def shortfall(self, fill: float) -> dict[int, int]:
        """How many rows each class lacks."""
        sizes = np.bincount(self.labels).tolist()
        target = min(round(fill * sizes[BENIGN]), _MAX_CLASS_ROWS)
        return {label: target - size for label, size in enumerate(sizes) if size < target}

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(
            self.encoder,
            self.matrix,
            self.labels,
            self.shortfall(1),
            self.variant,
            self.preset,
            self.seed,
        )

    def _smote(self, label: int, count: int) -> Array:
        real = self.matrix[self.labels == label]
        scaler = Scaler.fit(self.encoder, self.matrix, "range")
        # SMOTE only looks within the class, but insists on seeing a second one.
        scaled = scaler.scale(np.concatenate([real, real[:1]]))
        neighbours = min(_SMOTE_NEIGHBOURS, len(real) - 1)
        smote = SMOTE(
            sampling_strategy={1: len(real) + count}, k_neighbors=neighbours, random_state=self.seed
        )
        return scaler.unscale(smote.fit_resample(scaled, [1] * len(real) + [0])[0][-count:])

    def train(self, remedy: Balancing) -> xgboost.Booster:
        if remedy.method == "weights":
            sizes = np.bincount(self.labels)
            return boost(
                self.encoder, self.matrix, self.labels, (sizes[BENIGN] / sizes)[self.labels]
            )
        shortfall = self.shortfall(remedy.fill)
        draw = self.sampler.sample if remedy.method == "gan" and shortfall else self._smote
        matrix = np.concatenate(
            [self.matrix, *map(draw, shortfall, shortfall.values())], dtype=np.float32
        )
        labels = np.append(
            self.labels, np.repeat(list(shortfall), list(shortfall.values()))
        ).astype(int)
        return boost(self.encoder, matrix, labels)

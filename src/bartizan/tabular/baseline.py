"""A model of ordinary traffic: its folder, its scores, and what it expected instead."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
import safetensors.numpy

from bartizan.files import models
from bartizan.native.records import Array
from bartizan.tabular.anomaly import AnomalyScorer, Standardiser, Terms
from bartizan.tabular.bigan import BiGAN
from bartizan.tabular.encoder import Encoder
from bartizan.tabular.mlp import MLP, Layer
from bartizan.tabular.model import BASELINE, Explanation, strongest
from bartizan.tabular.scaler import Scaler

ANOMALY = "anomaly"
_WEIGHTS = "weights.safetensors"
_SCALED_AT_ONCE = 16_384
_MINOR = 0.2  # of the strongest reason


class Card(msgspec.Struct, frozen=True):
    encoder: Encoder
    scaling: Literal["range", "log"]
    terms: Terms[float]  # their weights
    unusual: Annotated[float, msgspec.Meta(gt=0)]  # the weighted sum that scores 0.5
    threshold: float = 0.5
    false_alarm_rate: float | None = None  # what the threshold is expected to give
    label: str | None = None
    benign: str | None = None
    dialect: str | None = None  # the tool that computed the features
    training: dict[str, Any] = {}  # only the command fills this
    columns: tuple[str, ...] | None = None  # the features, in the order of the training table

    def __post_init__(self) -> None:
        if self.columns is not None and sorted(self.columns) != sorted(self.encoder.names):
            raise ValueError("its columns are not its features")


@dataclass(frozen=True)
class Baseline:
    card: Card
    units: Standardiser
    judge: AnomalyScorer

    def score(self, matrix: Array) -> Array:
        """From 0 to 1. Each novelty adds as much as a whole unusual row has."""
        scores = np.empty(len(matrix))
        for start in range(0, len(matrix), _SCALED_AT_ONCE):
            part = matrix[start : start + _SCALED_AT_ONCE]
            total = (self.judge.terms(self.units.standardise(part)) * self.card.terms).sum(axis=1)
            odds = total / self.card.unusual + self.units.novelties(part).sum(axis=1)
            scores[start : start + len(part)] = odds / (1 + odds)
        return scores

    def explain(self, matrix: Array) -> Explanation:
        """A feature's contribution is its share of the row's distance from the expected row."""
        rows = self.units.standardise(matrix)
        usual = self.judge.nearest_usual(rows)
        expected, owners = self.units.restore(usual), self.units.scaler.owners
        apart = abs(self.units.deviations(rows) - self.units.deviations(usual))
        distances = apart @ (owners[:, None] == np.arange(matrix.shape[1]))
        distances *= (matrix != expected) & ~(np.isnan(matrix) & np.isnan(expected))
        distances += self.units.novelties(matrix) * (1 + distances.max(axis=1, keepdims=True))
        features, shares = strongest(
            distances / np.maximum(distances.sum(axis=1, keepdims=True), 1e-9)
        )
        shares *= shares >= _MINOR * shares[:, :1]
        return Explanation(
            [ANOMALY] * len(rows), features, shares, self.card.encoder.decode(expected)
        )

    def save(self, folder: Path) -> None:
        tensors = {"knots": self.units.scaler.knots}
        for part in (self.units, self.judge):
            tensors |= {
                name: value for name, value in vars(part).items() if isinstance(value, np.ndarray)
            }
        for name, network in self.judge.network._asdict().items():
            for depth, layer in enumerate(network):
                tensors |= {
                    f"{name}.{depth}.{kind}": array for kind, array in layer._asdict().items()
                }
        weights = safetensors.numpy.save(
            {name: np.ascontiguousarray(array) for name, array in tensors.items()}
        )
        models.write_model(folder, BASELINE, self.card, {_WEIGHTS: weights})

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = models.read_card(folder, BASELINE, Card)
        try:
            tensors = safetensors.numpy.load(models.read_file(folder, _WEIGHTS))
            scaler = Scaler(card.encoder, card.scaling, tensors["knots"])
            network = BiGAN(*(_layers(tensors, name) for name in BiGAN._fields))
            model = cls(
                card,
                Standardiser(scaler, tensors["median"], tensors["spread"], tensors["had_other"]),
                AnomalyScorer(
                    network, tensors["prototypes"], tensors["code_mean"], tensors["whitening"]
                ),
            )
            if not np.isfinite(model.score(np.zeros((1, len(card.encoder.features))))).all():
                raise ValueError("its scores are not finite")
        except (safetensors.SafetensorError, LookupError, ValueError) as error:
            raise models.damaged(folder, f"its weights do not fit together: {error}") from error
        return model


def _layers(tensors: dict[str, Array], name: str) -> MLP:
    depths = range(sum(key.startswith(f"{name}.") for key in tensors) // len(Layer._fields))
    return [
        Layer(*(tensors[f"{name}.{depth}.{kind}"] for kind in Layer._fields)) for depth in depths
    ]

"""A trained XGBoost detector: its folder, its scores, and the features behind each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
import numpy as np
import xgboost

from bartizan.files import models
from bartizan.native.records import Array
from bartizan.tabular.encoder import Encoder
from bartizan.tabular.labels import BENIGN
from bartizan.tabular.model import CLASSIFIER, Explanation, strongest

_TREES = "trees.ubj"


class Card(msgspec.Struct, frozen=True):
    encoder: Encoder
    classes: Annotated[list[str], msgspec.Meta(min_length=2)]  # benign first
    threshold: float
    label: str
    dialect: str | None = None  # the tool that computed the features
    training: dict[str, Any] = {}
    quality: dict[str, Any] = {}

    @property
    def benign(self) -> str:
        return self.classes[BENIGN]

    @property
    def false_alarm_rate(self) -> None:
        """It promises no rate, so many alerts are no sign of drift."""


def for_trees(encoder: Encoder, matrix: Array) -> Array:
    """Trees cannot have learned anything of an unknown category, so it counts as missing."""
    places = [place for place, feature in enumerate(encoder.features) if feature.categories]
    if (matrix[:, places] < 0).any():
        matrix = matrix.copy()
        matrix[:, places] = np.where(matrix[:, places] < 0, np.nan, matrix[:, places])
    return matrix


def feature_types(encoder: Encoder) -> list[str]:
    return ["c" if feature.categories else "q" for feature in encoder.features]


def class_probabilities(trees: xgboost.Booster, encoder: Encoder, matrix: Array) -> Array:
    """(rows, classes)"""
    predicted = np.asarray(trees.inplace_predict(for_trees(encoder, matrix)), np.float64)
    return np.stack([1 - predicted, predicted], axis=1) if predicted.ndim == 1 else predicted


def attack_scores(probabilities: Array) -> Array:
    scores: Array = probabilities[:, BENIGN + 1 :].sum(axis=1).clip(max=1)
    return scores


@dataclass(frozen=True)
class Classifier:
    card: Card
    trees: xgboost.Booster

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = models.read_card(folder, CLASSIFIER, Card)
        try:
            trees = xgboost.Booster(model_file=bytearray(models.read_file(folder, _TREES)))
        except xgboost.core.XGBoostError as error:
            raise models.damaged(folder, "XGBoost cannot read its trees") from error
        model, width = cls(card, trees), len(card.encoder.features)
        has_features = trees.num_features() == width
        if not has_features or model._predict(np.zeros((1, width))).size != len(card.classes):
            raise models.damaged(folder, "its trees do not fit its features and classes")
        return model

    def save(self, folder: Path) -> None:
        models.write_model(folder, CLASSIFIER, self.card, {_TREES: bytes(self.trees.save_raw())})

    def _predict(self, matrix: Array) -> Array:
        return class_probabilities(self.trees, self.card.encoder, matrix)

    def score(self, matrix: Array) -> Array:
        """The probability of any attack."""
        return attack_scores(self._predict(matrix))

    def explain(self, matrix: Array) -> Explanation:
        """Exact Shapley values, in log-odds of the likeliest attack against benign."""
        encoder = self.card.encoder
        attacks = 1 + self._predict(matrix)[:, 1:].argmax(axis=1)
        rows = xgboost.DMatrix(
            for_trees(encoder, matrix),
            feature_types=feature_types(encoder),
            enable_categorical=True,
        )
        shares = self.trees.predict(rows, pred_contribs=True)[..., :-1]  # the last is the bias
        if shares.ndim == 3:
            shares = shares[np.arange(len(shares)), attacks] - shares[:, BENIGN]
        return Explanation([self.card.classes[attack] for attack in attacks], *strongest(shares))

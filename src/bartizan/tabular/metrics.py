"""How well scores separate attacks from benign rows."""

import numpy as np
from msgspec import Struct, structs

from bartizan.native.records import Array


class Curve(Struct, frozen=True):
    """The attacks found and the false alarms at every threshold, for PR and ROC curves.

    There is one point for each distinct score, from the highest down.
    """

    thresholds: Array
    found: Array
    false_alarms: Array

    @property
    def precision(self) -> Array:
        precision: Array = self.found / (self.found + self.false_alarms)
        return precision

    @property
    def recall(self) -> Array:
        recall: Array = self.found / max(self.found[-1], 1)
        return recall

    @property
    def f1(self) -> Array:
        f1: Array = 2 * self.found / (self.found + self.false_alarms + self.found[-1])
        return f1

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    @property
    def roc_auc(self) -> float:
        false_rate = np.append(0, self.false_alarms) / max(self.false_alarms[-1], 1)
        return float(np.trapezoid(np.append(0, self.recall), false_rate))


def sweep_thresholds(scores: Array, is_attack: Array) -> Curve:
    """Try each distinct score as the threshold."""
    order = np.argsort(-scores, kind="stable")
    last_of_ties = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    found = np.cumsum(is_attack[order])[last_of_ties]
    return Curve(scores[order][last_of_ties], found, last_of_ties + 1 - found)


def top_share_threshold(scores: Array, share: float) -> float:
    """The threshold that flags the given share of the scores, or fewer where they tie."""
    return float(np.nextafter(np.quantile(scores, 1 - share), np.inf)) if share < 1 else 0


class Confusion(Struct, frozen=True):
    """The counts of a confusion matrix, and the rates that follow. A share of nothing is 0."""

    attacks: int
    benign: float  # a fraction only where benign rows are weighted
    found: int
    false_alarms: float

    @property
    def precision(self) -> float:
        return self.found / (self.found + self.false_alarms or 1)

    @property
    def recall(self) -> float:
        return self.found / (self.attacks or 1)

    @property
    def f1(self) -> float:
        return 2 * self.found / (self.found + self.false_alarms + self.attacks or 1)

    @property
    def false_alarm_rate(self) -> float:
        return self.false_alarms / (self.benign or 1)


class Quality(Confusion, frozen=True):
    """How a detector does at its threshold, and over all thresholds."""

    average_precision: float
    roc_auc: float


def count_confusion(flagged: Array, is_attack: Array, benign_weight: float = 1) -> Confusion:
    """Compare flags with labels. Each benign row counts `benign_weight` times."""
    counts = (is_attack, ~is_attack, flagged & is_attack, flagged & ~is_attack)
    attacks, benign, found, false_alarms = (int(rows.sum()) for rows in counts)
    return Confusion(attacks, benign_weight * benign, found, benign_weight * false_alarms)


def measure(scores: Array, is_attack: Array, threshold: float) -> Quality:
    """Compare scores with labels."""
    counts = structs.asdict(count_confusion(scores >= threshold, is_attack))
    curve = sweep_thresholds(scores, is_attack)
    return Quality(**counts, average_precision=curve.average_precision, roc_auc=curve.roc_auc)

"""From a network's raw logits to probabilities and thresholds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from bartizan.errors import InputError
from bartizan.learn.web.rows import BENIGN
from bartizan.native.records import Array
from bartizan.web.detector.model import Card, Model, Thresholds
from bartizan.web.payload.weights import ATTACKS, NEVER

PREVALENCE = 0.01  # a score is the chance of an attack, where one input in a hundred is one
FALSE_ALARMS = {"low": 0.0001, "default": 0.0003, "high": 0.0012}
_NEARBY = np.geomspace(0.7, 1.4, 9)  # so high a quantile rests on few rows; averaging steadies it
# Recorded traffic holds some attacks. They must not lift a threshold to where plain attacks score.
_CEILINGS = {"low": 4.5, "default": 3.2, "high": 2.0}
_CLASS_SHARE = 0.25  # of the false alarms, the most that one class may raise
_QUIET_CUT, _MAX_HANDICAP = 1.0, 1.5  # in raw logits
_CLEARANCE = 1e-3  # so that the row at the cut does not alert
_FULL_SOURCE = 1500  # rows
_MAX_LOGIT = 20  # logits are clipped to this, or a few wrong labels would flatten the curve
_SLOPE_RANGE = 0.2, 3  # rows that are all easy, or all noise, say nothing of the slope
_SCORE_RANGE = 1e-4, 1 - 1e-4


def _weights(rows: pl.DataFrame) -> Array:
    """Each row's weight, summing to 1. Sources weigh the same, except that small sources weigh
    less, or a single row could decide."""
    sizes = pl.len().over("source", "label").clip(lower_bound=_FULL_SOURCE)
    weights = rows.select(1 / sizes).to_series().to_numpy()
    shares: Array = weights / weights.sum()
    return shares


def _fit_platt(benign: pl.DataFrame, attacks: pl.DataFrame) -> tuple[float, float]:
    """The slope and intercept of Platt's scaling. Rows with no field to score are left out."""
    logits = np.concatenate([benign["logit"], attacks["logit"]])
    is_attack = np.arange(len(logits)) >= benign.height
    weights = np.append((1 - PREVALENCE) * _weights(benign), PREVALENCE * _weights(attacks))
    scored = logits > NEVER / 2
    if len(set(is_attack[scored])) < 2:
        return 1, 0
    line = LogisticRegression().fit(
        logits[scored, None].clip(-_MAX_LOGIT, _MAX_LOGIT),
        is_attack[scored],
        weights[scored] * len(logits),
    )
    return float(np.clip(line.coef_.item(), *_SLOPE_RANGE)), line.intercept_.item()


def _cut(logits: Array, weights: Array, rate: float) -> float:
    """The logit that this share of benign rows reach."""
    cuts = np.quantile(
        logits.clip(-_MAX_LOGIT, _MAX_LOGIT),
        1 - rate * _NEARBY,
        weights=weights,
        method="inverted_cdf",
    )
    return float(cuts.mean() + _CLEARANCE)


def _handicaps(benign: pl.DataFrame) -> dict[str, float]:
    """How far each class's own threshold lies above that of a class with no false alarms."""
    rate, weights = _CLASS_SHARE * FALSE_ALARMS["default"], _weights(benign)
    handicaps: dict[str, float] = {}
    for attack in ATTACKS:
        own = np.where(benign["named"] == attack, benign["logit"], NEVER)
        handicaps[attack] = min(max(_cut(own, weights, rate) - _QUIET_CUT, 0.0), _MAX_HANDICAP)
    return handicaps


@dataclass(frozen=True)
class Calibration:
    """Turns a network's logits into probabilities, and holds each sensitivity's threshold.

    Each class has a threshold of its own, so that a noisy class does not deafen the others. It is
    taken off the class's logit as a handicap, and so one score means the same in every class.
    """

    slope: float
    intercept: float
    thresholds: Thresholds
    handicaps: dict[str, float]

    @classmethod
    def fit(cls, checked: pl.DataFrame, floors: dict[str, float]) -> Self:
        """Fit on `checked`, rows that the network never saw.

        `floors` holds the lowest threshold allowed for each sensitivity, as a raw logit.
        """
        is_benign = pl.col("label") == BENIGN
        counts = pl.col("counted") | ~pl.col("counted").any().over(is_benign)
        benign, attacks = checked.filter(counts, is_benign), checked.filter(counts, ~is_benign)
        if benign.is_empty() or attacks.is_empty():
            raise InputError("the rows are too alike to hold any out for setting thresholds")
        handicaps = _handicaps(benign)
        fair = pl.col("logit") - pl.col("named").replace_strict(handicaps, return_dtype=pl.Float64)
        benign, attacks = benign.with_columns(fair), attacks.with_columns(fair)
        slope, intercept = _fit_platt(benign, attacks)
        logits, weights, thresholds = benign["logit"].to_numpy(), _weights(benign), {}
        for sensitivity, rate in FALSE_ALARMS.items():
            ceiling = _CEILINGS[sensitivity] - max(handicaps.values())
            cut = np.clip(_cut(logits, weights, rate), floors[sensitivity], ceiling)
            thresholds[sensitivity] = float(expit(slope * cut + intercept).clip(*_SCORE_RANGE))
        return cls(slope, intercept, Thresholds(**thresholds), handicaps)

    def apply(self, raw: Model) -> Model:
        """Return the model with calibrated scores and thresholds.

        All is folded into the last layer, so serving pays nothing for it.
        """
        tensors, slope = raw.tensors, np.float32(self.slope)
        bias = tensors.second_bias - np.array(list(self.handicaps.values()), np.float32)
        calibrated = replace(
            tensors,
            second_weights=slope * tensors.second_weights,
            second_bias=slope * bias + np.float32(self.intercept),
        )
        return Model(Card(raw.card.settings, self.thresholds), calibrated)

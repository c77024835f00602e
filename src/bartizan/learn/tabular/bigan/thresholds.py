"""Ways to draw the line, and the rows that are kept back to draw it on."""

import numpy as np
import polars as pl

from bartizan.native.records import Array
from bartizan.tabular.metrics import sweep_thresholds

DEFAULT_FALSE_ALARM_RATE = 0.001
_HELD_OUT = 0.2


def hold_out(count: int, seed: int, times: pl.Series | None = None) -> Array:
    """Which rows to keep out of training: the latest, since traffic drifts, or else any."""
    order = np.random.default_rng(seed).permutation(count)
    if times is not None:
        order = order[np.argsort(times.dt.epoch().fill_null(0).to_numpy()[order], kind="stable")]
    return np.isin(np.arange(count), order[-max(int(count * _HELD_OUT), 1) :])


def by_known_intrusions(normal: Array, intrusions: Array) -> float:
    """Where the share of intrusions found most exceeds the share of normal rows flagged."""
    is_intrusion = np.arange(len(normal) + len(intrusions)) >= len(normal)
    curve = sweep_thresholds(np.append(normal, intrusions), is_intrusion)
    best = int((curve.recall - curve.false_alarms / len(normal)).argmax())
    return float(curve.thresholds[best : best + 2].mean())

"""The measures that the papers report, in percent."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from bartizan.native.records import Array

_Result = TypeVar("_Result")


def rates(
    flagged: Array, is_attack: Array, names: Sequence[str], benign_weight: float = 1
) -> dict[str, float]:
    """Each benign row counts `benign_weight` times. A share of nothing is 0."""
    found, missed = (np.count_nonzero(side & is_attack) for side in (flagged, ~flagged))
    alarms, passed = (benign_weight * np.sum(side & ~is_attack) for side in (flagged, ~flagged))

    def share(part: Any, rest: Any) -> float:
        return float(100 * part / (part + rest or 1))

    every = {
        "Accuracy": share(found + passed, missed + alarms),
        "Precision": share(found, alarms),
        "Recall": share(found, missed),
        "F1": share(2 * found, missed + alarms),
        "FNR": share(missed, found),
        "FPR": share(alarms, passed),
        "Balanced accuracy": (share(found, missed) + share(passed, alarms)) / 2,
    }
    return {name: every[name] for name in names}


def timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    """The result, and the seconds on the clock."""
    started = perf_counter()
    return work(), perf_counter() - started

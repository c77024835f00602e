"""The measures that the papers report, in percent."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TypeVar

from bartizan.native.records import Array
from bartizan.tabular.metrics import count_confusion

_Result = TypeVar("_Result")


def rates(
    flagged: Array, is_attack: Array, names: Sequence[str], benign_weight: float = 1
) -> dict[str, float]:
    """The named measures. Each benign row counts `benign_weight` times."""
    counts = count_confusion(flagged, is_attack, benign_weight)
    passed, missed = counts.benign - counts.false_alarms, counts.attacks - counts.found
    every = {
        "Accuracy": (counts.found + passed) / (counts.attacks + counts.benign or 1),
        "Precision": counts.precision,
        "Recall": counts.recall,
        "F1": counts.f1,
        "FNR": missed / (counts.attacks or 1),
        "FPR": counts.false_alarm_rate,
        "Balanced accuracy": (counts.recall + passed / (counts.benign or 1)) / 2,
    }
    return {name: 100 * every[name] for name in names}


def timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    """The result, and the seconds on the clock."""
    started = perf_counter()
    return work(), perf_counter() - started

"""Recall for each class and false alarms for each source."""

from collections.abc import Callable

import polars as pl
from msgspec import Struct

from bartizan.detector import Detector
from bartizan.learn.payload.rows import BENIGN, LABELS

_SLICE = 20_000


class Rate(Struct, frozen=True):
    flagged: int
    rows: int

    @property
    def share(self) -> float:
        return self.flagged / self.rows


class Evaluation(Struct, frozen=True):
    recall: dict[str, Rate]  # by label; an attack counts as found whichever class is named
    false_alarms: Rate | None
    sources: dict[str, dict[str, Rate]]  # by source, then label
    incomplete: int


def check_rows(
    detector: Detector, rows: pl.DataFrame, advance: Callable[[int], None] = lambda _: None
) -> pl.DataFrame:
    """Return the rows, grouped by form, with the detector's columns added."""
    checked = []
    for (form,), group in rows.group_by("form", maintain_order=True):
        for part in group.iter_slices(_SLICE):
            checked.append(part.hstack(detector.check_all(part["text"], form)))
            advance(part.height)
    return pl.concat(checked)


def _rates(checked: pl.DataFrame) -> dict[str, Rate]:
    groups = checked.partition_by("label", as_dict=True)
    return {
        label: Rate(group["attack"].count(), group.height)
        for label in LABELS
        if (group := groups.get((label,))) is not None
    }


def summarise(checked: pl.DataFrame) -> Evaluation:
    recall = _rates(checked)
    sources = checked.sort("source").group_by("source", maintain_order=True)
    return Evaluation(
        false_alarms=recall.pop(BENIGN, None),
        recall=recall,
        sources={source: _rates(group) for (source,), group in sources},
        incomplete=checked.filter(~pl.col("complete")).height,
    )

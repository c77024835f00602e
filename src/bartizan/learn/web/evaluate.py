"""Recall for each class and false alarms for each source, with intervals and the worst mistakes."""

import math
from collections.abc import Callable, Collection
from statistics import fmean
from typing import Any, Self

import numpy as np
import polars as pl
from msgspec import Struct

from bartizan.learn.web.rows import BENIGN, LABELS
from bartizan.web.detector import Detector
from bartizan.web.detector.report import to_score
from bartizan.web.payload.inputs import KINDS, pack
from bartizan.web.payload.weights import ATTACKS

MIN_COUNTED = 50  # rows of a label that a source needs, to count in that label's mean
_SLICE = 20_000
_Z = 1.96  # for 95% intervals
_MAX_QUOTED = 200


class Estimate(Struct, frozen=True):
    """A share, with its 95% confidence interval."""

    share: float
    low: float
    high: float

    @staticmethod
    def mean(parts: Collection["Estimate"]) -> "Estimate":
        """The mean of shares. Their margins add as independent errors do (Zou and Donner)."""
        share = fmean(part.share for part in parts)
        below = math.hypot(*(part.share - part.low for part in parts)) / len(parts)
        above = math.hypot(*(part.high - part.share for part in parts)) / len(parts)
        return Estimate(share, share - below, share + above)


class Rate(Estimate, frozen=True):
    """The share of some rows that was flagged, with the counts behind it."""

    flagged: int
    rows: int

    @classmethod
    def of(cls, flags: pl.Series) -> Self:
        """The share of true values, with Wilson's interval, which holds near 0 and 1."""
        flagged, rows = int(flags.sum()), len(flags)
        centre = (flagged + _Z**2 / 2) / (rows + _Z**2)
        margin = _Z * math.sqrt(flagged * (rows - flagged) / rows + _Z**2 / 4) / (rows + _Z**2)
        return cls(flagged / rows, max(centre - margin, 0), min(centre + margin, 1), flagged, rows)


class Mistake(Struct, frozen=True):
    """A false alarm or a missed attack, to show to the user."""

    source: str
    label: str
    score: float
    text: str  # the evidence of a false alarm, or the start of a miss; secrets are masked


class Evaluation(Struct, frozen=True):
    """How well a model does on labelled rows. `evaluate --json` prints it."""

    recall: dict[str, Rate]  # by label; an attack counts as found whichever class is named
    false_alarms: Rate | None
    sources: dict[str, dict[str, Rate]]  # by source, then label
    means: dict[str, Estimate]  # by label, over the sources that count
    counted: dict[str, list[str]]  # by label, those sources
    named_rightly: Rate | None  # of the attacks found whose class is known
    incomplete: int  # rows that could not be inspected in full


def check_rows(
    detector: Detector, rows: pl.DataFrame, progress: Callable[[int, int], None] = lambda *_: None
) -> pl.DataFrame:
    """Score labelled rows, and return them grouped by form, with four more columns.

    These are `logit`, `flagged`, `named` (the likeliest attack class) and `complete` (whether all
    of the text was inspected).
    """
    checked = []
    with detector.inspector() as inspector:
        for (form,), group in rows.group_by("form", maintain_order=True):
            for part in group.iter_slices(_SLICE):
                data, inputs = pack(part["text"].to_list(), KINDS[form])
                inspector.inspect(data, inputs)
                columns = {name: inputs[name].copy() for name in ("logit", "complete")}
                checked.append(
                    part.with_columns(named=np.take(ATTACKS, inputs["attack"]), **columns)
                )
                progress(sum(map(len, checked)), rows.height)
    return pl.concat(checked).with_columns(flagged=pl.col("logit") >= detector.logit_threshold)


def mark_counted(rows: pl.DataFrame) -> pl.DataFrame:
    """Add the column `counted`: whether a row counts in means and thresholds.

    This depends on the size of its source among `rows`, so mark rows before splitting them.
    """
    size = (~pl.col("apart")).sum().over("source", "label")
    return rows.with_columns(counted=~pl.col("apart") & (size >= MIN_COUNTED))


def _rates(checked: pl.DataFrame, column: str) -> dict[str, Rate]:
    groups = checked.partition_by(column, as_dict=True)
    names = sorted((name for (name,) in groups), key=LABELS.index if column == "label" else None)
    return {name: Rate.of(groups[name,]["flagged"]) for name in names}


def summarise(checked: pl.DataFrame) -> Evaluation:
    """Compute the figures, from rows with the columns of `check_rows` and `mark_counted`."""
    checked = checked.select("source", "label", "named", "flagged", "complete", "counted")
    recall, counted = _rates(checked, "label"), checked.filter("counted")
    parts = {
        label: _rates(counted.filter(label=label), "source") for label in _rates(counted, "label")
    }
    found = counted.filter("flagged", pl.col("label").is_in(ATTACKS))
    sources = checked.sort("source").group_by("source", maintain_order=True)
    return Evaluation(
        false_alarms=recall.pop(BENIGN, None),
        recall=recall,
        sources={source: _rates(group, "label") for (source,), group in sources},
        means={label: Estimate.mean(rates.values()) for label, rates in parts.items()},
        counted={label: list(rates) for label, rates in parts.items()},
        named_rightly=Rate.of(found["named"] == found["label"]) if found.height else None,
        incomplete=checked.filter(~pl.col("complete")).height,
    )


def _describe(detector: Detector, row: dict[str, Any]) -> Mistake:
    findings = detector.check(row["text"], row["form"]).findings
    if findings:
        text = f"{findings[0].field}: {findings[0].evidence or '(secret)'}"
    else:  # a request's headers would hold its cookies
        start = row["text"].lstrip().partition("\n")[0] if row["form"] == "request" else row["text"]
        text = detector.secrets.mask(start)
    return Mistake(row["source"], row["label"], to_score(row["logit"]), text[:_MAX_QUOTED])


def list_mistakes(detector: Detector, checked: pl.DataFrame, most: int) -> list[Mistake]:
    """Each source's most confident false alarms and misses, except in rows marked `apart`."""
    wrong = checked.filter(pl.col("flagged") == (pl.col("label") == BENIGN), ~pl.col("apart"))
    sureness = (pl.col("logit") - detector.logit_threshold).abs()
    worst = wrong.sort(sureness, descending=True, maintain_order=True)
    worst = worst.group_by("source", "flagged", maintain_order=True).head(most)
    return [_describe(detector, row) for row in worst.iter_rows(named=True)]


def evaluate_model(
    detector: Detector, rows: pl.DataFrame, mistakes: int, progress: Callable[[int, int], None]
) -> tuple[Evaluation, list[Mistake], list[str]]:
    """Return the figures, the worst mistakes, and the sources that the model was trained on."""
    checked = check_rows(detector, mark_counted(rows), progress)
    evaluation, trained_on = summarise(checked), detector.model.card.training.get("rows", {})
    seen = sorted(evaluation.sources.keys() & trained_on)
    return evaluation, list_mistakes(detector, checked, mistakes), seen

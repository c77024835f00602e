"""Cross-validation by origin: every row is scored by a model that saw nothing from its origin."""

from dataclasses import dataclass

import polars as pl

from bartizan.learn.web.calibration import FALSE_ALARMS, Calibration
from bartizan.learn.web.evaluate import (
    Evaluation,
    Mistake,
    check_rows,
    list_mistakes,
    mark_counted,
    summarise,
)
from bartizan.learn.web.origins import assign_folds, is_sealed, near_copy_keys, split_fold
from bartizan.learn.web.trainer import Trainer
from bartizan.web.detector import Detector
from bartizan.web.detector.model import Model, Sensitivity

_FLOORS = dict.fromkeys(FALSE_ALARMS, -2.0)  # reached only if no benign origin scores high


@dataclass(frozen=True)
class CrossValidation:
    """The model of each fold, with the rows to measure it on.

    A fifth of the rows are sealed, and the rest are open. A fold's scores are calibrated on the
    open rows of the other folds. Figures come from the sealed rows, which set no threshold and
    whose mistakes are never shown.
    """

    folds: list[tuple[Model, pl.DataFrame]]  # a model, and the rows held out from it
    calibration: Calibration | None  # from all the open rows, for a model trained on everything

    def check(self, sensitivity: Sensitivity = "default") -> pl.DataFrame:
        """Score every row with its fold's model, as `check_rows` does."""
        return pl.concat(
            check_rows(Detector(model, sensitivity=sensitivity), rows) for model, rows in self.folds
        )

    def evaluate(self, sensitivity: Sensitivity = "default") -> Evaluation:
        return summarise(self.check(sensitivity).filter("sealed"))

    def mistakes(self, sensitivity: Sensitivity, most: int) -> list[Mistake]:
        found = []
        for model, rows in self.folds:
            detector = Detector(model, sensitivity=sensitivity)
            checked = check_rows(detector, rows.filter(~pl.col("sealed")))
            found += list_mistakes(detector, checked, most)
        return found


def add_fold_columns(rows: pl.DataFrame, folds: int) -> pl.DataFrame:
    """Add the columns `fold`, `sealed`, `copy_key` and `counted`."""
    columns = assign_folds(rows, folds), is_sealed(rows), near_copy_keys(rows)
    return mark_counted(rows).with_columns(*columns)


def cross_validate(rows: pl.DataFrame, folds: int, trainer: Trainer) -> CrossValidation:
    """Train a model for each fold on the other folds, and calibrate it."""
    rows, raw = add_fold_columns(trainer.usable_rows(rows), folds), []
    for fold in rows["fold"].unique().sort():
        training, test = split_fold(rows, fold)
        model = trainer.in_stage(f"Fold {fold + 1}").fit(trainer.usable_rows(training))
        raw.append((model, check_rows(Detector(model), test.drop("copy_key"))))
    if not trainer.preset.enrich:
        return CrossValidation(raw, None)
    open_rows = pl.concat(test for _, test in raw).filter(~pl.col("sealed"))
    calibrated = []
    for model, test in raw:
        other_folds = open_rows.filter(pl.col("fold") != test["fold"][0])
        calibrated.append((Calibration.fit(other_folds, _FLOORS).apply(model), test))
    return CrossValidation(calibrated, Calibration.fit(open_rows, _FLOORS))

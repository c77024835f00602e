"""Cross-validation by origin: every row is judged by a model that saw nothing from its origin."""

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
from bartizan.learn.web.origins import assign_folds, find_likenesses, is_sealed, split_fold
from bartizan.learn.web.trainer import Trainer
from bartizan.web.detector import Detector
from bartizan.web.detector.model import Model, Sensitivity

_LOWEST = dict.fromkeys(FALSE_ALARMS, -2.0)  # binds only if every benign origin is easy


@dataclass(frozen=True)
class CrossValidation:
    """A fold's scores are calibrated on the open rows of the other folds. Sealed rows set nothing,
    and their mistakes are never shown, so that their figures stay honest."""

    folds: list[tuple[Model, pl.DataFrame]]  # a model, and the rows held out from it
    calibration: Calibration | None  # from all the open rows, for a model trained on everything

    def check(self, sensitivity: Sensitivity = "default") -> pl.DataFrame:
        return pl.concat(
            check_rows(Detector(model, sensitivity=sensitivity), rows) for model, rows in self.folds
        )

    def evaluate(self, sensitivity: Sensitivity = "default") -> Evaluation:
        return summarise(self.check(sensitivity).filter("sealed"))

    def mistakes(self, sensitivity: Sensitivity, most: int) -> list[Mistake]:
        found = []
        for model, rows in self.folds:
            detector = Detector(model, sensitivity=sensitivity)
            found += list_mistakes(
                detector, check_rows(detector, rows.filter(~pl.col("sealed"))), most
            )
        return found


def into_folds(rows: pl.DataFrame, folds: int) -> pl.DataFrame:
    columns = assign_folds(rows, folds), is_sealed(rows), find_likenesses(rows)
    return mark_counted(rows).with_columns(*columns)


def cross_validate(rows: pl.DataFrame, folds: int, trainer: Trainer) -> CrossValidation:
    rows, raw = into_folds(trainer.learnable(rows), folds), []
    for fold in rows["fold"].unique().sort():
        training, test = split_fold(rows, fold)
        model = trainer.within(f"Fold {fold + 1}").teach(trainer.learnable(training))
        raw.append((model, check_rows(Detector(model), test.drop("likeness"))))
    if not trainer.preset.enrich:
        return CrossValidation(raw, None)
    opened = pl.concat(test for _, test in raw).filter(~pl.col("sealed"))
    calibrated = [
        (
            Calibration.fit(opened.filter(pl.col("fold") != test["fold"][0]), _LOWEST).apply(model),
            test,
        )
        for model, test in raw
    ]
    return CrossValidation(calibrated, Calibration.fit(opened, _LOWEST))

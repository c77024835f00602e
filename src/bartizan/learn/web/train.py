"""From labelled rows to a calibrated model, with a record of how well it does."""

from collections.abc import Callable
from typing import get_args

import msgspec
import polars as pl

from bartizan import __version__
from bartizan.learn.loop import OnProgress
from bartizan.learn.web.calibration import Calibration
from bartizan.learn.web.crossval import cross_validate
from bartizan.learn.web.evaluate import Evaluation, check_rows, mark_counted, summarise
from bartizan.learn.web.origins import hash_texts
from bartizan.learn.web.presets import PRESETS
from bartizan.learn.web.trainer import Trainer
from bartizan.web.detector import Detector
from bartizan.web.detector.model import Model, Sensitivity

_VALIDATION_SHARE = 0.15
# Validation rows share their origins with the training rows, so they are easier than new traffic.
_FLOORS = {"low": 3.0, "default": 1.4, "high": 0.0}

# A model, the rows that it learned from, and a way to measure it on other rows.
_Trained = tuple[Model, pl.DataFrame, Callable[[Sensitivity], Evaluation]]


def hold_out(rows: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split rows into training and validation rows, keeping copies of a text together."""
    held = pl.Series(hash_texts(rows["text"], seed) < _VALIDATION_SHARE * 2**32)
    return rows.filter(~held), rows.filter(held)


def _with_validation(rows: pl.DataFrame, trainer: Trainer) -> _Trained:
    training, validation = hold_out(mark_counted(rows), trainer.seed)
    model = trainer.fit(training)
    if trainer.preset.enrich:
        model = Calibration.fit(check_rows(Detector(model), validation), _FLOORS).apply(model)

    def evaluate(level: Sensitivity) -> Evaluation:
        return summarise(check_rows(Detector(model, sensitivity=level), validation))

    return model, training, evaluate


def _with_folds(rows: pl.DataFrame, folds: int, trainer: Trainer) -> _Trained:
    result, model = cross_validate(rows, folds, trainer), trainer.fit(rows)
    return result.calibration.apply(model) if result.calibration else model, rows, result.evaluate


def train(
    rows: pl.DataFrame,
    preset_name: str = "default",
    seed: int = 0,
    steps: int | None = None,
    progress: OnProgress = lambda *_: None,
    folds: int | None = None,
) -> tuple[Model, Evaluation]:
    """Train and calibrate a model, and record in its card how well it does.

    With `folds`, thresholds and figures come from cross-validation, and the model learns from every
    row. Without, they come from rows held out of training.
    """
    trainer = Trainer(PRESETS[preset_name], seed, steps, progress)
    rows = trainer.usable_rows(rows)
    model, used, evaluate = (
        _with_folds(rows, folds, trainer) if folds else _with_validation(rows, trainer)
    )
    evaluations = {level: evaluate(level) for level in get_args(Sensitivity)}
    sources = dict(used.filter(~pl.col("test_only"))["source"].value_counts().sort("source").rows())
    record = {"bartizan": __version__, "preset": preset_name, "seed": seed, "rows": sources}
    by_folds = f"the sealed fifth of {folds} folds by origin"
    quality = {
        "method": by_folds if folds else "rows kept out of training",
        "means": {level: evaluation.means for level, evaluation in evaluations.items()},
        "sources": evaluations["default"].sources,
    }
    card = msgspec.structs.replace(
        model.card, training=record, quality=msgspec.to_builtins(quality)
    )
    return Model(card, model.tensors), evaluations["default"]

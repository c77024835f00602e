"""From labelled rows to a calibrated model, with a record of how well it does."""

from typing import Any, get_args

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
_LOWEST = {"low": 3.0, "default": 1.4, "high": 0.0}

_Trained = tuple[Model, pl.DataFrame, dict[str, Evaluation]]  # with its rows, and by sensitivity


def hold_out(rows: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    held = pl.Series(hash_texts(rows["text"], seed) < _VALIDATION_SHARE * 2**32)
    return rows.filter(~held), rows.filter(held)


def _with_validation(rows: pl.DataFrame, trainer: Trainer) -> _Trained:
    training, validation = hold_out(mark_counted(rows), trainer.seed)
    model = trainer.teach(training)
    if trainer.preset.enrich:
        model = Calibration.fit(check_rows(Detector(model), validation), _LOWEST).apply(model)
    evaluations = {
        level: summarise(check_rows(Detector(model, sensitivity=level), validation))
        for level in get_args(Sensitivity)
    }
    return model, training, evaluations


def _with_folds(rows: pl.DataFrame, folds: int, trainer: Trainer) -> _Trained:
    study, model = cross_validate(rows, folds, trainer), trainer.teach(rows)
    evaluations = {level: study.evaluate(level) for level in get_args(Sensitivity)}
    return study.calibration.apply(model) if study.calibration else model, rows, evaluations


def train(
    rows: pl.DataFrame,
    preset_name: str = "default",
    seed: int = 0,
    steps: int | None = None,
    report: OnProgress = lambda *_: None,
    folds: int | None = None,
) -> tuple[Model, Evaluation]:
    """Calibrate and measure by cross-validation, or without `folds` on rows kept back."""
    trainer = Trainer(PRESETS[preset_name], seed, steps, report)
    rows = trainer.learnable(rows)
    model, used, evaluations = (
        _with_folds(rows, folds, trainer) if folds else _with_validation(rows, trainer)
    )
    sources = dict(used.filter(~pl.col("test_only"))["source"].value_counts().sort("source").rows())
    record = {"bartizan": __version__, "preset": preset_name, "seed": seed, "rows": sources}
    quality: dict[str, Any] = {
        "method": f"the sealed fifth of {folds} folds by origin"
        if folds
        else "rows kept out of training",
        "means": {level: evaluation.means for level, evaluation in evaluations.items()},
        "sources": evaluations["default"].sources,
    }
    card = msgspec.structs.replace(
        model.card, training=record, quality=msgspec.to_builtins(quality)
    )
    return Model(card, model.tensors), evaluations["default"]

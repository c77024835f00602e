"""Choose a remedy and a threshold by validation, then measure once on untouched rows."""

from dataclasses import dataclass, replace
from itertools import count
from statistics import fmean

import msgspec
import numpy as np
import polars as pl

from bartizan import __version__
from bartizan.errors import InputError
from bartizan.learn.loop import Report
from bartizan.learn.tabular.balancing import Balancing, TrainingSet
from bartizan.learn.tabular.folds import assign_folds, group_copies, group_labels
from bartizan.learn.tabular.gan.presets import PRESETS, VARIANTS
from bartizan.native.records import Array
from bartizan.tabular.classifier import Card, Classifier, attack_scores, class_probabilities
from bartizan.tabular.encoder import Encoder
from bartizan.tabular.labels import BENIGN, Classes
from bartizan.tabular.metrics import Curve, Quality, measure, sweep_thresholds

MIN_CLASS_ROWS = 8
BASELINES = (Balancing("none"), Balancing("weights"), Balancing("smote", 1))
_GAN_FILLS = (0.05, 0.25, 1)
_FOLDS, TEST_FOLD = 4, 0
_CROSS_VALIDATED_ROWS = 100_000  # with more, one fold is validation enough
_F1_SLACK = 0.02


@dataclass(frozen=True)
class Trial:
    remedy: Balancing
    added: int
    merit: float  # on validation rows
    model: Classifier
    quality: Quality  # on test rows, like the rest
    curve: Curve
    named: dict[str, tuple[int, int, int]]  # by attack class: rows, flagged, and named rightly


@dataclass(frozen=True)
class Outcome:
    trials: list[Trial]  # the baselines, then the GAN with its best number of rows
    chosen: Trial
    training_set: TrainingSet  # of the final training rows


def _require_enough(classes: Classes, groups: Array) -> None:
    distinct = np.bincount(group_labels(groups, classes.of_rows), minlength=len(classes.names))
    for name, rows in zip(classes.names, distinct, strict=True):
        if rows < MIN_CLASS_ROWS:
            merge = ", or merge the attack classes with --binary" * (len(classes.names) > 2)
            raise InputError(
                f"class {name!r} has {rows} distinct rows, and needs {MIN_CLASS_ROWS} to be "
                f"learned and tested: add rows{merge}"
            )


def choose_threshold(curve: Curve) -> float:
    """Even odds if their F1 is about the best, or else the middle, in log-odds, of the thresholds
    whose F1 is. With few attacks, the very best is an accident of one row."""
    near_best = np.flatnonzero(curve.f1 >= curve.f1.max() - _F1_SLACK)
    ends = np.append(curve.thresholds, 0)[[near_best[0], near_best[-1] + 1]].clip(1e-9, 1 - 1e-9)
    if ends[1] < 0.5 <= ends[0]:
        return 0.5
    return float(1 / (1 + np.exp(-np.log(ends / (1 - ends)).mean())))


def _judge(probabilities: Array, labels: Array) -> tuple[float, float]:
    """Return a remedy's merit and its threshold. Telling the classes apart counts too."""
    curve = sweep_thresholds(attack_scores(probabilities), labels != BENIGN)
    by_class = [
        sweep_thresholds(probabilities[:, label], labels == label).average_precision
        for label in range(BENIGN + 1, probabilities.shape[1])
    ]
    merit = fmean([curve.average_precision, fmean(by_class), curve.f1.max()])
    return round(merit, 4), choose_threshold(curve)


def _validate(
    whole: TrainingSet, folds: Array, remedies: list[Balancing], report: Report
) -> dict[Balancing, tuple[float, float]]:
    held_out = np.unique(folds)[: 1 if len(folds) > _CROSS_VALIDATED_ROWS else None]
    predictions: dict[Balancing, list[Array]] = {remedy: [] for remedy in remedies}
    done = count(1)
    report("Validating", 0, 1)
    for fold in held_out:
        part = replace(
            whole, matrix=whole.matrix[folds != fold], labels=whole.labels[folds != fold]
        )
        for remedy in remedies:
            rows = whole.matrix[folds == fold]
            predictions[remedy].append(class_probabilities(part.train(remedy), whole.encoder, rows))
            report("Validating", next(done), len(held_out) * len(remedies))
    labels = np.concatenate([whole.labels[folds == fold] for fold in held_out])
    return {remedy: _judge(np.concatenate(parts), labels) for remedy, parts in predictions.items()}


def _test(
    model: Classifier, matrix: Array, labels: Array
) -> tuple[Quality, Curve, dict[str, tuple[int, int, int]]]:
    probabilities = class_probabilities(model.trees, model.card.encoder, matrix)
    scores, named = attack_scores(probabilities), 1 + probabilities[:, 1:].argmax(axis=1)
    flagged = scores >= model.card.threshold
    by_class = {
        name: (
            int(rows.sum()),
            int(flagged[rows].sum()),
            int((flagged & (named == label))[rows].sum()),
        )
        for label, name in enumerate(model.card.classes)
        if label != BENIGN and (rows := labels == label).any()
    }
    is_attack = labels != BENIGN
    return (
        measure(scores, is_attack, model.card.threshold),
        sweep_thresholds(scores, is_attack),
        by_class,
    )


def split_rows(features: pl.DataFrame, classes: Classes, seed: int) -> Array:
    """Return each row's fold: one is for the test, and the others take turns at validation."""
    groups = group_copies(features)
    _require_enough(classes, groups)
    return assign_folds(groups, classes.of_rows, _FOLDS, np.random.default_rng(seed))


def train_on_folds(
    features: pl.DataFrame,
    classes: Classes,
    folds: Array,
    label: str,
    preset: str = "default",
    variant: str = "cwgan-gp",
    seed: int = 0,
    report: Report = lambda *_: None,
) -> Outcome:
    is_test = folds == TEST_FOLD
    encoder = Encoder.fit(features.filter(~is_test), favoured=classes.of_rows[~is_test] != BENIGN)
    matrix, labels = encoder.encode(features), classes.of_rows
    whole = TrainingSet(
        encoder, matrix[~is_test], labels[~is_test], VARIANTS[variant], PRESETS[preset], seed
    )

    by_rows_added = {
        sum(whole.shortfall(fill).values()): Balancing("gan", fill) for fill in _GAN_FILLS
    }
    gans = [remedy for added, remedy in by_rows_added.items() if added]
    judged = _validate(whole, folds[~is_test], [*BASELINES, *gans], report)
    finalists = [*BASELINES, *sorted(gans, key=lambda remedy: -judged[remedy][0])[:1]]
    trials: list[Trial] = []
    for remedy in finalists:
        report("Training", len(trials), len(finalists))
        merit, threshold = judged[remedy]
        added = sum(whole.shortfall(remedy.fill).values())
        model = Classifier(Card(encoder, classes.names, threshold, label), whole.train(remedy))
        quality, curve, named = _test(model, matrix[is_test], labels[is_test])
        training = {"bartizan": __version__, "preset": preset, "variant": variant, "seed": seed}
        training |= {"remedy": remedy.method, "rows": len(whole.labels), "added": added}
        record = {"test": msgspec.to_builtins(quality)}
        card = msgspec.structs.replace(model.card, training=training, quality=record)
        trials.append(Trial(remedy, added, merit, replace(model, card=card), quality, curve, named))
    report("Training", 1, 1)
    return Outcome(trials, max(trials, key=lambda trial: trial.merit), whole)  # ties: the simplest

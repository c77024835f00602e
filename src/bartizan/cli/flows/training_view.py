"""What `flows train` found, for the terminal and as a report."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bartizan.alerts.ecs import to_line
from bartizan.alerts.escape import printable
from bartizan.alerts.html import Section, write_report
from bartizan.alerts.html.plots import line_plot
from bartizan.alerts.text_table import TextTable
from bartizan.cli.console import out
from bartizan.learn.tabular.balancing import TrainingSet
from bartizan.learn.tabular.classifier import Outcome, Trial
from bartizan.learn.tabular.gan.plots import plot_likeness, plot_losses
from bartizan.native.records import Array

_NAMES = {"none": "No oversampling", "weights": "Class weights", "smote": "SMOTE"}
_FEATURES_SHOWN = 6
_GENERATED_ROWS = 2000


def _name(trial: Trial) -> str:
    variant = trial.model.card.training["variant"].upper().replace("CW", "C-W")
    return _NAMES.get(trial.remedy.method, variant)


def _figures(trial: Trial) -> dict[str, float]:
    quality = trial.quality
    return {
        "Validation": trial.merit,
        "Precision": quality.precision,
        "Recall": quality.recall,
        "F1": quality.f1,
        "AP": quality.average_precision,
    }


def _row(trial: Trial) -> list[str]:
    alarms = f"{trial.quality.false_alarms:,} ({trial.quality.false_alarm_rate:.2%})"
    shares = (f"{share:.3f}" for share in _figures(trial).values())
    return [_name(trial), f"{trial.added:,}", *shares, alarms]


def _curve(trial: Trial) -> tuple[Array, Array]:
    """Recall and precision, where recall rises."""
    rises = np.diff(trial.curve.found, prepend=0) > 0
    return np.append(0, trial.curve.recall[rises]), np.append(1, trial.curve.precision[rises])


def _grids(outcome: Outcome) -> list[TextTable]:
    header = ("Remedy", "Added", *_figures(outcome.chosen), "False alarms")
    chosen = next(place for place, trial in enumerate(outcome.trials) if trial is outcome.chosen)
    grids = [TextTable(header, list(map(_row, outcome.trials)), chosen)]
    if len(outcome.chosen.named) > 1:
        rows = [
            [name, *(f"{n:,}" for n in counts)] for name, counts in outcome.chosen.named.items()
        ]
        grids.append(TextTable(("Class", "Test rows", "Flagged", "Named rightly"), rows))
    return grids


def _setting(outcome: Outcome) -> str:
    quality, benign = outcome.chosen.quality, outcome.chosen.model.card.classes[0]
    return (
        f"On untouched test rows ({quality.attacks:,} attacks, {quality.benign:,} of {benign!r}), "
        "where AP is average precision. The choice goes by the validation score alone:"
    )


def _decision(outcome: Outcome) -> str:
    chosen, last = outcome.chosen, outcome.trials[-1]
    if chosen.remedy.method == "gan":
        reason = f"Validation favours {chosen.added:,} rows from the GAN sampler"
    elif last.remedy.method == "gan":
        reason = (
            f"The GAN did not help on validation rows ({last.merit:.4f} against {chosen.merit:.4f})"
        )
    else:
        reason = "No class is rare, so the GAN was not tried"
    card = chosen.model.card
    settings = "{preset} preset, seed {seed}".format_map(card.training)
    return f"{reason}. Kept: {_name(chosen)}, with threshold {card.threshold:.3g} ({settings})."


def show(outcome: Outcome) -> None:
    out.print(printable(_setting(outcome)), end="\n\n", soft_wrap=True)
    for grid in _grids(outcome):
        out.print(grid, "", crop=False)
    out.print(_decision(outcome), soft_wrap=True)


def print_json(outcome: Outcome) -> None:
    for trial in outcome.trials:
        card, (recall, precision) = trial.model.card, _curve(trial)
        document = card.training | {"kept": trial is outcome.chosen, "threshold": card.threshold}
        document |= {name.lower(): figure for name, figure in _figures(trial).items()}
        curve = {"recall": recall.tolist(), "precision": precision.tolist()}
        print(to_line(document | card.quality | {"curve": curve}), end="")


def _gan_sections(outcome: Outcome, training_set: TrainingSet) -> Iterator[Section]:
    features = training_set.encoder.features
    gains = outcome.chosen.model.trees.get_score(importance_type="total_gain")
    useful = sorted(range(len(features)), key=lambda place: gains.get(f"f{place}", 0), reverse=True)
    for label in training_set.shortfall(1):
        real = training_set.matrix[training_set.labels == label]
        generated = training_set.sampler.generate(label, _GENERATED_ROWS)
        plots = [
            plot_losses("Loss of the GAN that generates it", training_set.sampler.losses(label))
        ]
        plots += [
            plot_likeness(features[at].name, real[:, at], generated[:, at], features[at].categories)
            for at in useful[: _FEATURES_SHOWN - 1]
        ]
        text = f"Its {len(real):,} training rows beside generated ones, in the most used features."
        if training_set.preset.blur:
            text += " This preset learns from blurred rows, so many lie at the class's edges."
        yield Section(f"Class {outcome.chosen.model.card.classes[label]}", text, plots=plots)


def write_page(outcome: Outcome, path: Path) -> None:
    curves = {_name(trial): _curve(trial) for trial in outcome.trials}
    plot = line_plot("Precision against recall", ("recall", "precision"), curves)
    results = Section("Results", _setting(outcome), _grids(outcome), [plot])
    write_report(
        path,
        "Flow detector",
        _decision(outcome),
        [results, *_gan_sections(outcome, outcome.training_set)],
    )

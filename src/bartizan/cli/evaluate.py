"""`bartizan evaluate`"""

from functools import partial
from typing import Annotated

import typer

from bartizan.alerts.wording import counted
from bartizan.cli import options
from bartizan.cli.console import needing_extra, out, reporting_stages, warn
from bartizan.errors import InputError


def evaluate(
    data: options.LabelledData,
    model: options.ModelFolder = None,
    folds: options.Folds = None,
    sensitivity: options.Sensitivity = "default",
    mistakes: Annotated[
        int, typer.Option(min=0, help="List this many misses and false alarms of each source.")
    ] = 3,
    seed: options.Seed = 0,
    steps: options.Steps = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure recall for each class and false alarms for each source. A source is a file.

    With --folds, it trains a model for each fold, and measures it on origins that it never saw.

    Example: bartizan evaluate attacks.csv traffic.parquet --model my-model
    """
    import msgspec

    from bartizan.alerts.ecs import to_line
    from bartizan.cli.evaluation_view import show_evaluation, show_mistakes
    from bartizan.learn.web.evaluate import evaluate_model
    from bartizan.learn.web.rows import read_rows

    if folds and model:
        raise InputError("--folds trains its own models, so it cannot measure --model")
    rows, seen = read_rows(data), list[str]()
    if folds:
        with needing_extra("train"):
            from bartizan.learn.web.crossval import cross_validate
            from bartizan.learn.web.trainer import Trainer
        with reporting_stages() as progress:
            result = cross_validate(rows, folds, Trainer(seed=seed, steps=steps, progress=progress))
        evaluation, worst = result.evaluate(sensitivity), result.mistakes(sensitivity, mistakes)
    else:
        detector = options.open_detector(model, sensitivity)
        with reporting_stages() as progress:
            advance = partial(progress, "Evaluating")
            evaluation, worst, seen = evaluate_model(detector, rows, mistakes, advance)
    if as_json:
        document = msgspec.to_builtins(evaluation) | {"mistakes": msgspec.to_builtins(worst)}
        print(to_line(document), end="")
    else:
        out.print(show_mistakes(worst), soft_wrap=True)
        heading = "On the sealed fifth, out of fold:\n" if folds else ""
        out.print(heading, show_evaluation(evaluation), crop=False)
    if seen:
        warn(f"the model was trained on sources named {', '.join(seen)}, so it looks better")
    if evaluation.incomplete:
        warn(f"{counted(evaluation.incomplete, 'row')} could not be read in full")

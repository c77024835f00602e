"""`bartizan train`"""

from typing import Annotated, Literal

import typer

from bartizan.cli import options
from bartizan.cli.console import needing_extra, out, reporting_stages


def train(
    data: options.LabelledData,
    folder: options.OutFolder,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="paper trains GCNXSS as it was published.")
    ] = "default",
    seed: options.Seed = 0,
    steps: options.Steps = None,
    folds: options.Folds = None,
) -> None:
    """Train a payload model.

    Labels are benign, a class (xss, sqli, traversal, cmdi, code, xxe, ssrf, nosql, crlf, probe), or
    attack for any class. Forms are value (the default), url and request.

    Some rows are kept back for the thresholds and the figures shown;
    with --folds, both come from cross-validation, and the model learns from all the rows.

    Example: bartizan train labelled.csv --out my-model
    """
    from bartizan.cli.evaluation_view import show_evaluation
    from bartizan.files import models
    from bartizan.learn.web.rows import read_rows

    with needing_extra("train"):
        from bartizan.learn.web.train import train as train_model

    models.check_writable(folder)
    rows = read_rows(data)
    with reporting_stages() as progress:
        model, validation = train_model(rows, preset, seed, steps, progress, folds)
    model.save(folder)
    out.print(f"On {model.card.quality['method']}:\n")
    out.print(show_evaluation(validation), crop=False)
    out.print(f"Wrote the model to {folder}", soft_wrap=True)

"""`bartizan evaluate`"""

from bartizan.cli import options
from bartizan.cli.console import counted, out, progress_bar, warn


def evaluate(
    data: options.LabelledData,
    model: options.ModelFolder = None,
    sensitivity: options.Sensitivity = "default",
    as_json: options.AsJson = False,
) -> None:
    """Measure recall for each class and false alarms for each source. A source is a file.

    Example: bartizan evaluate attacks.csv traffic.parquet --model my-model
    """
    import msgspec

    from bartizan.alerts.ecs import to_line
    from bartizan.cli.evaluation_view import show_evaluation
    from bartizan.learn.payload.evaluate import check_rows, summarise
    from bartizan.learn.payload.rows import read_rows

    rows = read_rows(data)
    with options.open_detector(model, sensitivity) as detector, progress_bar() as bar:
        task = bar.add_task("Evaluating", total=rows.height)
        evaluation = summarise(check_rows(detector, rows, lambda done: bar.advance(task, done)))
    if as_json:
        print(to_line(msgspec.to_builtins(evaluation)), end="")
    else:
        out.print(show_evaluation(evaluation))
    if seen := sorted(evaluation.sources.keys() & detector.model.card.training.get("rows", {})):
        warn(f"the model was trained on sources named {', '.join(seen)}, which flatters it")
    if evaluation.incomplete:
        warn(f"{counted(evaluation.incomplete, 'row')} could not be read in full")

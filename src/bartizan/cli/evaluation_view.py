"""An evaluation as tables."""

from rich.console import Group, RenderableType

from bartizan.alerts.grid import Grid
from bartizan.learn.payload.evaluate import Evaluation, Rate
from bartizan.learn.payload.rows import BENIGN


def _row(name: str, rate: Rate, decimals: int) -> list[str]:
    return [name, f"{rate.rows:,}", f"{rate.flagged:,}", f"{rate.share:.{decimals}%}"]


def _rows(evaluation: Evaluation, label: str, total: Rate, decimals: int) -> list[list[str]]:
    sources = ((name, rates[label]) for name, rates in evaluation.sources.items() if label in rates)
    return [
        _row(label, total, decimals),
        *(_row(f"  {name}", rate, decimals) for name, rate in sources),
    ]


def show_evaluation(evaluation: Evaluation) -> RenderableType:
    recall = [row for item in evaluation.recall.items() for row in _rows(evaluation, *item, 1)]
    alarms = (
        _rows(evaluation, BENIGN, evaluation.false_alarms, 3) if evaluation.false_alarms else []
    )
    grids = (
        Grid(("Class and source", "Rows", "Flagged", figure), rows)
        for figure, rows in (("Recall", recall), ("False alarms", alarms))
        if rows
    )
    return Group(*(part for grid in grids for part in (grid, "")))

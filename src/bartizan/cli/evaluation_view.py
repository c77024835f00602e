"""An evaluation as tables."""

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from bartizan.alerts.escape import printable
from bartizan.learn.payload.evaluate import Evaluation, Rate
from bartizan.learn.payload.rows import BENIGN


def _table(*titles: str) -> Table:
    *names, figure = titles
    numbers = (Column(title, justify="right") for title in ("Rows", "Flagged", figure))
    return Table(*names, *numbers, box=None, pad_edge=False, header_style="bold underline")


def _cells(rate: Rate, decimals: int) -> tuple[str, str, str]:
    return f"{rate.rows:,}", f"{rate.flagged:,}", f"{rate.share:.{decimals}%}"


def show_evaluation(evaluation: Evaluation) -> RenderableType:
    recall, alarms = _table("Class", "Source", "Recall"), _table("Benign source", "False alarms")
    sources = [(Text(printable(name)), rates) for name, rates in evaluation.sources.items()]
    for label, total in evaluation.recall.items():
        recall.add_row(label, "all", *_cells(total, 1), style="bold")
        for name, rates in sources:
            if label in rates and len(sources) > 1:
                recall.add_row("", name, *_cells(rates[label], 1))
    if evaluation.false_alarms:
        alarms.add_row("all", *_cells(evaluation.false_alarms, 3), style="bold")
    for name, rates in sources:
        if BENIGN in rates:
            alarms.add_row(name, *_cells(rates[BENIGN], 3))
    return Group(*(part for table in (recall, alarms) if table.rows for part in (table, "")))

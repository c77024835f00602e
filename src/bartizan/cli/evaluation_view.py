"""An evaluation as tables."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from bartizan.alerts.escape import printable
from bartizan.alerts.text_table import TextTable
from bartizan.learn.web.evaluate import MIN_COUNTED, Estimate, Evaluation, Mistake, Rate
from bartizan.learn.web.rows import BENIGN


def _row(name: str, estimate: Estimate, decimals: int) -> list[str]:
    share, low, high = (
        f"{value:.{decimals}%}" for value in (estimate.share, estimate.low, estimate.high)
    )
    counts = ["", ""]
    if isinstance(estimate, Rate):
        counts = [f"{estimate.rows:,}", f"{estimate.flagged:,}"]
    return [name, *counts, share, f"{low} to {high}"]


def _rows(evaluation: Evaluation, label: str, total: Rate, decimals: int) -> Iterator[list[str]]:
    counted = evaluation.counted.get(label, [])
    yield _row(label, total, decimals)
    for name, rates in evaluation.sources.items():
        if label in rates:
            yield _row(f"  {name}" + " *" * (name not in counted), rates[label], decimals)
    if len(counted) > 1:
        yield _row("  mean of the sources", evaluation.means[label], decimals)


def show_evaluation(evaluation: Evaluation) -> RenderableType:
    recall = [row for item in evaluation.recall.items() for row in _rows(evaluation, *item, 1)]
    benign = evaluation.false_alarms
    alarms = list(_rows(evaluation, BENIGN, benign, 3)) if benign else []
    parts: list[RenderableType] = []
    for figure, rows in (("Recall", recall), ("False alarms", alarms)):
        header = ("Class and source", "Rows", "Flagged", figure, "95% interval")
        parts += [TextTable(header, rows), ""] if rows else []
    if any(row[0].endswith("*") for row in recall + alarms):
        parts.append(f"* Not in the mean: marked `apart`, or fewer than {MIN_COUNTED} such rows.")
    if named := evaluation.named_rightly:
        parts.append(f"The class was correct for {named.share:.1%} of the attacks found.")
    return Group(*parts)


def show_mistakes(mistakes: Sequence[Mistake]) -> Text:
    text = Text()
    for mistake in sorted(mistakes, key=lambda mistake: (mistake.label, mistake.source)):
        kind = "false alarm" if mistake.label == BENIGN else f"missed {mistake.label}"
        text.append(kind, "bold").append(f" {mistake.score:.3f} {printable(mistake.source)}", "dim")
        text.append(f"  {printable(mistake.text)}\n")
    return text

"""A table of text that both the terminal and a report can show."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.table import Column, Table
from rich.text import Text

from bartizan.alerts.escape import printable


@dataclass(frozen=True)
class Grid:
    """The first column is a name, and the others are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: int | None = None

    def __rich__(self) -> Table:
        name, *figures = self.header
        columns = (
            Column(name, overflow="fold"),
            *(Column(title, justify="right", overflow="fold") for title in figures),
        )
        table = Table(*columns, box=None, pad_edge=False, header_style="bold underline")
        for place, row in enumerate(self.rows):
            table.add_row(
                *(Text(printable(cell)) for cell in row), style="bold" * (place == self.marked)
            )
        return table

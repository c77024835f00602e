"""Tables, pooled and typed, for training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bartizan.errors import InputError
from bartizan.flows.roles import LABEL, Roles, assign_roles, role_by_name
from bartizan.flows.table import FlowTable, list_names
from bartizan.tabular.labels import is_benign


def fold_categories(rows: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """`TCP` and `tcp` are one category. Only in Zeek's `history` does case mean something."""
    return rows.with_columns(
        pl.col(name).str.normalize("NFKC").str.to_lowercase() for name in names if name != "history"
    )


def find_label(table: FlowTable, label: str | None) -> str:
    if label is not None:
        return table.find(label)
    candidates = [column for column in table.columns if role_by_name(column) == LABEL]
    if len(candidates) != 1:
        choices = list_names(candidates or table.columns[::-1])
        raise InputError(f"name the label column of {table.name} with --label, such as {choices}")
    return candidates[0]


def find_usable_label(tables: Sequence[FlowTable], benign: str | None) -> str | None:
    """A label column that all tables have, if one is known by its name. Names such as `category`
    and `class` may mean something else, so those count only if a benign label shows in them."""
    for column in tables[0].columns:
        if role_by_name(column) == LABEL and all(table.has(column) for table in tables):
            first = next(tables[0].batches([column], ()), None)
            if column == "Label" or (first is not None and is_benign(first[column], benign).any()):
                return column
    return None


def read_labelled(path: Path) -> tuple[pl.DataFrame, pl.Series]:
    """A whole table's features and labels."""
    table = FlowTable(str(path))
    label = find_label(table, None)
    dataset = Dataset.open([table], label, (), ())
    rows = pl.concat(dataset.batches([label]))
    return rows[dataset.roles.features], rows[label]


@dataclass(frozen=True)
class Dataset:
    """The first table decides the columns, and the others must have them too."""

    tables: Sequence[FlowTable]
    roles: Roles

    @classmethod
    def open(
        cls,
        tables: Sequence[FlowTable],
        label: str | None,
        keep: Sequence[str],
        drop: Sequence[str],
    ) -> "Dataset":
        first = tables[0]
        roles = assign_roles(
            first.sample(), label, [*map(first.find, keep)], [*map(first.find, drop)]
        )
        return cls(tables, roles)

    def __post_init__(self) -> None:
        for table in self.tables:
            table.require(self.roles.features)

    def batches(
        self, extra: Sequence[str], report: Callable[[str, int, int], None] = lambda *_: None
    ) -> Iterator[pl.DataFrame]:
        """Yield the features, and the `extra` columns as text."""
        categories = [name for name in self.roles.features if name not in self.roles.numeric]
        for done, table in enumerate(self.tables):
            for batch in table.batches([*self.roles.features, *extra], self.roles.numeric):
                report("Reading", int(100 * (done + table.file.progress)), 100 * len(self.tables))
                yield fold_categories(batch, categories)

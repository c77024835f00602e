"""Read the columns of a frame as `bartizan flows detect` reads those of a file."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from bartizan.estimators.containers import read_columns
from bartizan.files.tables.numbers import to_numbers
from bartizan.flows.columns import name_key
from bartizan.flows.table import list_names
from bartizan.tabular.encoder import Feature


def select_by_name(frame: Any, names: Sequence[str]) -> pl.DataFrame:
    """The columns with these names, whatever their order, case and spacing."""
    indices: dict[str, int] = {}
    for index, column in enumerate(frame.columns):
        indices.setdefault(name_key(str(column)), index)
    if missing := [name for name in names if name_key(name) not in indices]:
        raise ValueError(f"X has no column {list_names(missing)}, which the model needs")
    columns = read_columns(frame, [indices[name_key(name)] for name in names])
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def as_in_files(table: pl.DataFrame, features: Sequence[Feature]) -> pl.DataFrame:
    """Numbers where the model has numbers, and categories as a file spells them."""
    return pl.DataFrame([_as_in_file(table[feature.name], feature) for feature in features])


def _as_in_file(column: pl.Series, feature: Feature) -> pl.Series:
    if feature.categories is None:
        return to_numbers(column, None, 0)
    if column.dtype == pl.String:
        return column.str.strip_chars().replace("", None)
    if set(feature.categories) <= {"true", "false"}:  # Booleans arrive as 1 and 0
        return column.fill_nan(None).cast(pl.Boolean).cast(pl.String)
    return column

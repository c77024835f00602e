"""Labelled rows, for training and evaluation."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from bartizan.errors import InputError
from bartizan.payload.inputs import KINDS
from bartizan.payload.network import ATTACKS
from bartizan.tables import TableFile

BENIGN = "benign"
ANY_ATTACK = "attack"
LABELS = (*ATTACKS, ANY_ATTACK, BENIGN)
_COLUMNS = ("text", "label", "form")
_SYNONYMS = {"0": BENIGN, "false": BENIGN, "normal": BENIGN, "1": ANY_ATTACK, "true": ANY_ATTACK}


def _word(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars().str.to_lowercase().replace("", None)


def _require(rows: pl.DataFrame, column: str, allowed: Iterable[str], path: Path) -> None:
    known = pl.col(column).is_in(list(allowed)).fill_null(False)
    if not (wrong := rows.filter(~known)).is_empty():
        found = f"{column} {wrong[column][0]!r}" if wrong[column][0] else f"no {column}"
        raise InputError(f"{path}: row {wrong['row'][0]} has {found}; use {', '.join(allowed)}")


def _read(path: Path) -> pl.DataFrame:
    file = TableFile(str(path))
    names = [name.lower() for name in file.header]
    for required in ("text", "label"):
        if required not in names:
            raise InputError(f"{path} has no column {required!r}; its columns are {file.header}")
    columns = {names.index(name): name for name in _COLUMNS if name in names}
    empty = pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.String))
    rows = pl.concat([empty, *file.batches(columns)], how="diagonal").select(
        pl.col("text").fill_null(""),
        _word("label").replace(_SYNONYMS),
        _word("form").fill_null("value"),
        source=pl.lit(path.name.split(".")[0]),
    )
    is_blank = pl.col("label").is_null() & (pl.col("text").str.strip_chars() == "")
    rows = rows.with_row_index("row", offset=1).filter(~is_blank)
    _require(rows, "label", LABELS, path)
    _require(rows, "form", KINDS, path)
    if rows.is_empty():
        raise InputError(f"{path} has no rows")
    return rows.drop("row")


def read_rows(paths: Iterable[Path]) -> pl.DataFrame:
    """Return the columns `text`, `label`, `form` and `source`, which is the file's name."""
    return pl.concat(map(_read, paths))

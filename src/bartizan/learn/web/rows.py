"""Labelled rows, for training and evaluation."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from bartizan.errors import InputError
from bartizan.files.tables import TableFile
from bartizan.web.payload.inputs import KINDS
from bartizan.web.payload.weights import ATTACKS

BENIGN = "benign"
ANY_ATTACK = "attack"
GENERATED = "generated"  # the source of rows from the grammars
LABELS = (*ATTACKS, ANY_ATTACK, BENIGN)
_COLUMNS = ("text", "label", "form", "origin", "apart", "test_only")
_FLAGS = ("apart", "test_only")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_ALLOWED = {"label": LABELS, "form": KINDS, **dict.fromkeys(_FLAGS, _BOOLEANS)}
_SYNONYMS = {"0": BENIGN, "false": BENIGN, "normal": BENIGN, "1": ANY_ATTACK, "true": ANY_ATTACK}


def _cleaned(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars().str.to_lowercase().replace("", None)


def _require(rows: pl.DataFrame, column: str, allowed: Iterable[str], place: str) -> None:
    known = pl.col(column).is_in(list(allowed)).fill_null(False)
    if not (wrong := rows.filter(~known)).is_empty():
        found = f"{column} {wrong[column][0]!r}" if wrong[column][0] else f"no {column}"
        raise InputError(f"{place}: row {wrong['row'][0]} has {found}; use {', '.join(allowed)}")


def as_rows(table: pl.DataFrame, source: str, place: str | None = None) -> pl.DataFrame:
    """Check a table that has `text` and `label`, and give it the other columns of training rows."""
    empty = pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.String))
    rows = pl.concat([empty, table.cast(pl.String)], how="diagonal").select(
        pl.col("text").fill_null(""),
        _cleaned("label").replace(_SYNONYMS),
        _cleaned("form").fill_null("value"),
        _cleaned("origin"),
        *(_cleaned(flag).fill_null("false") for flag in _FLAGS),
        source=pl.lit(source),
    )
    is_blank = pl.col("label").is_null() & (pl.col("text").str.strip_chars() == "")
    rows = rows.with_row_index("row", offset=1).filter(~is_blank)
    for column, allowed in _ALLOWED.items():
        _require(rows, column, allowed, place or source)
    if rows.is_empty():
        raise InputError(f"{place or source} has no rows")
    return rows.drop("row").with_columns(pl.col(_FLAGS).replace_strict(_BOOLEANS))


def _read(path: Path) -> pl.DataFrame:
    file = TableFile(str(path))
    names = [name.lower() for name in file.header]
    for required in ("text", "label"):
        if required not in names:
            raise InputError(f"{path} has no column {required!r}; its columns are {file.header}")
    columns = {names.index(name): name for name in _COLUMNS if name in names}
    table = pl.concat([pl.DataFrame(), *file.batches(columns)], how="diagonal")
    return as_rows(table, path.name.split(".")[0], str(path))


def read_rows(paths: Iterable[Path]) -> pl.DataFrame:
    """Read labelled rows from table files. A row's `source` is its file's name."""
    return pl.concat(map(_read, paths))

"""Text cells as numbers, with an error for any that is neither a number nor a gap."""

import polars as pl

from bartizan.errors import InputError

_MISSING = ("", "-", "?", "na", "n/a", "nan", "null", "none", "#n/a", "#div/0!", "#num!", "\\n")
NUMBER_LIKE = (
    r"^[-+−$€£(]?\d+([.,'\s]\d{3})*([.,]\d*)?(e[-+]?\d+)?[%)]?$|^[-+]?(\.\d+|inf|infinity|∞)$"
)


def _tidy(cells: pl.Series) -> pl.Series:
    tidy = cells.cast(pl.String).str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return tidy.set(tidy.is_in(_MISSING).fill_null(False), None)


def _ungroup(cells: pl.Series, decimal_mark: str | None) -> pl.Series:
    """Drop marks between thousands, and make the decimal mark a point. Where the file does not
    show its decimal mark, a comma stays, and so is a fault."""
    grouping = "[ '" + {".": ",", ",": ".", None: ""}[decimal_mark] + "]"
    is_grouped = cells.str.contains(rf"^[-+]?\d{{1,3}}({grouping}\d{{3}})+([.,]\d+)?$")
    cells = cells.str.replace_all(grouping, "").zip_with(is_grouped.fill_null(False), cells)
    return cells.str.replace(",", ".", literal=True) if decimal_mark == "," else cells


def looks_numeric(cells: pl.Series) -> bool:
    """Whether most cells were meant as numbers. The rest are then faults, not categories."""
    if cells.dtype.is_numeric():
        return True
    present = _tidy(cells).drop_nulls()
    return 2 * present.str.contains(NUMBER_LIKE).sum() >= len(present)


def to_numbers(cells: pl.Series, decimal_mark: str | None, rows_before: int) -> pl.Series:
    """Parse cells as floats, or raise an error that names the first row that holds other text."""
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64)
    tidy = _tidy(cells).str.replace("−", "-", literal=True).str.replace("∞", "inf", literal=True)
    numbers = _ungroup(tidy, decimal_mark).cast(pl.Float64, strict=False)
    if len(faults := (numbers.is_null() & tidy.is_not_null()).arg_true()):
        raise InputError(
            f"column {cells.name!r} holds numbers, but row {rows_before + faults[0] + 1:,} "
            f"has {str(cells[faults[0]])[:40]!r}; write plain numbers, and leave gaps empty"
        )
    return numbers

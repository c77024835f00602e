"""Text tables, parsed a block at a time."""

import codecs
import csv
import io
from collections.abc import Collection, Iterator
from typing import BinaryIO

import polars as pl

from bartizan.errors import InputError
from bartizan.tables.dialect import HEAD, Dialect

_BLOCK = 16 << 20
_MAX_ROW = 64 << 20
_PADDING = " \t\r\ufeff"


def _last_row_end(block: bytes, line_end: bytes) -> int:
    end = block.rfind(line_end) + 1
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    while end and quotes % 2:
        earlier = block.rfind(line_end, 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', earlier, end), earlier
    return end


def _blocks(stream: BinaryIO, line_end: bytes, skipped_lines: int) -> Iterator[bytes]:
    """Whole rows, never cut at a line break inside quotes."""
    head = stream.read(HEAD).removeprefix(codecs.BOM_UTF8)
    block = b"".join(head.split(line_end, skipped_lines)[skipped_lines:])
    while more := stream.read(_BLOCK):
        end = _last_row_end(block := block + more, line_end)
        yield block[:end]
        if len(block := block[end:]) > _MAX_ROW:
            raise InputError("a row is over 64 MiB long: is a quote left open?")
    yield block


def _parse(block: bytes, dialect: Dialect, floats: Collection[int]) -> pl.DataFrame:
    places = range(len(dialect.first_row))
    return pl.read_csv(
        # Polars takes the number of columns from the first line, which may be blank.
        block.lstrip(b"\r\n"),
        has_header=False,
        separator=dialect.separator,
        eol_char=dialect.line_end,
        schema={str(place): pl.Float64 if place in floats else pl.String for place in places},
        encoding="utf8-lossy",
    )


def _parse_as_text(block: bytes, dialect: Dialect) -> pl.DataFrame:
    try:
        return _parse(block, dialect, ())
    except pl.exceptions.ComputeError as error:
        raise InputError(
            'its quotes do not pair up: write a " in a cell as "" in quotes'
        ) from error


def _require_even_rows(block: bytes, dialect: Dialect, rows_before: int) -> None:
    """Polars pads a short row with gaps, which would score a cut-off flow as if it were whole."""
    text = io.StringIO(str(block, "utf-8", "replace"), newline="")
    rows = (
        cells for cells in csv.reader(text, delimiter=dialect.separator) if "".join(cells).strip()
    )
    try:
        for number, cells in enumerate(rows, rows_before + 1):
            if not len(dialect.names) <= len(cells) <= len(dialect.first_row):
                raise InputError(f"row {number:,} has {len(cells)} cells, not {len(dialect.names)}")
    except csv.Error:  # a cell too long for this module; Polars' word stands
        pass


def _cell(place: int) -> pl.Expr:
    return pl.nth(place).cast(pl.String).str.strip_chars(_PADDING).fill_null("")


def _without_filler(batch: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Drop empty rows, and the header where joined files repeat it."""
    # The first cell rules out nearly every row, at a fraction of the cost.
    is_number = batch.dtypes[0].is_float()
    suspect = pl.first().is_null() if is_number else _cell(0).is_in(["", *header[:1]])
    if (suspects := batch.select(suspect).to_series().arg_true()).is_empty():
        return batch
    filler = pl.all_horizontal(_cell(place) == "" for place in range(batch.width))
    if header:
        filler |= pl.all_horizontal(_cell(place) == name for place, name in enumerate(header))
    dropped = suspects.filter(batch[suspects].select(filler).to_series())
    return batch.filter(~pl.row_index().is_in(dropped.implode()))


def read_delimited(
    stream: BinaryIO, dialect: Dialect, has_header: bool, floats: Collection[int]
) -> Iterator[pl.DataFrame]:
    """Yield every column. Those in `floats` stay text in a block that has more than numbers."""
    skipped, rows = dialect.title_lines + dialect.first_row_lines * has_header, 0
    for block in _blocks(stream, dialect.line_end.encode(), skipped):
        if not block or block.isspace():
            continue
        try:
            batch, is_suspect = _parse(block, dialect, floats), False
        except pl.exceptions.PolarsError:
            _require_even_rows(block, dialect, rows)
            batch, is_suspect = _parse_as_text(block, dialect), True
        batch = _without_filler(batch, dialect.names if has_header else [])
        if not is_suspect and batch[:, len(dialect.names) - 1].has_nulls():
            _require_even_rows(block, dialect, rows)
        rows += batch.height
        yield batch

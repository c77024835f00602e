"""Text tables, parsed a block at a time."""

import codecs
import csv
import io
from collections.abc import Collection, Iterable, Iterator

import polars as pl

from bartizan.errors import InputError
from bartizan.files.streams.gather import gather
from bartizan.files.tables.csv_format import HEAD, CsvFormat
from bartizan.files.tables.numbers import NUMBER_LIKE

_BLOCK = 16 << 20
_MAX_ROW = 64 << 20
_PADDING = " \t\r\ufeff"
_TOTALS = [
    case(word) + colon
    for word in ("total", "totals", "subtotal", "grand total", "sum", "gesamt", "summe")
    for case in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
]


class _UnevenRowError(InputError):
    def __init__(self, message: str, lines_before: int) -> None:
        super().__init__(message)
        self.lines_before = lines_before  # in its block


def _last_row_end(block: bytes, line_end: bytes) -> int:
    end = block.rfind(line_end) + 1
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    while end and quotes % 2:
        earlier = block.rfind(line_end, 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', earlier, end), earlier
    return end


def _blocks(pieces: Iterable[bytes], line_end: bytes, skipped_lines: int) -> Iterator[bytes]:
    """Yield blocks of whole rows, never cut at a line break inside quotes.

    If reading fails, the rows before the fault are yielded first.
    """
    rest, block = b"", b""
    try:
        for index, group in enumerate(gather(pieces, _BLOCK + HEAD)):
            yield block
            block = b"".join([rest, *group])
            if not index:
                lines = block.removeprefix(codecs.BOM_UTF8).split(line_end, skipped_lines)
                block = b"".join(lines[skipped_lines:])
            end = _last_row_end(block, line_end)
            block, rest = block[:end], block[end:]
            if len(rest) > _MAX_ROW:
                raise InputError("a row is over 64 MiB long: is a quote left open?")
    except InputError:
        yield block
        raise
    yield block + rest


def _parse(block: bytes, csv_format: CsvFormat, floats: Collection[int]) -> pl.DataFrame:
    indices = range(len(csv_format.first_row))
    return pl.read_csv(
        # Polars takes the number of columns from the first line, which may be blank.
        block.lstrip(b"\r\n"),
        has_header=False,
        separator=csv_format.separator,
        eol_char=csv_format.line_end,
        schema={str(index): pl.Float64 if index in floats else pl.String for index in indices},
        encoding="utf8-lossy",
    )


def _parse_as_text(block: bytes, csv_format: CsvFormat) -> pl.DataFrame:
    try:
        return _parse(block, csv_format, ())
    except pl.exceptions.ComputeError as error:
        raise InputError(
            'its quotes do not pair up: write a " in a cell as "" in quotes'
        ) from error


def _require_even_rows(block: bytes, csv_format: CsvFormat, rows_before: int) -> None:
    """Raise an error that names the first row with too few or too many cells.

    Polars pads a short row with nulls, so a cut-off flow would be scored as if it were whole.
    """
    text = io.StringIO(str(block, "utf-8", "replace"), newline="")
    reader, number, lines_before = csv.reader(text, delimiter=csv_format.separator), rows_before, 0
    try:
        for cells in reader:
            if "".join(cells).strip():
                number += 1
                if not len(csv_format.names) <= len(cells) <= len(csv_format.first_row):
                    fault = f"row {number:,} has {len(cells)} cells, not {len(csv_format.names)}"
                    raise _UnevenRowError(fault, lines_before)
            lines_before = reader.line_num
    except csv.Error:  # a cell too long for this module; Polars' result is then trusted
        pass


def _cell(index: int) -> pl.Expr:
    return pl.nth(index).cast(pl.String).str.strip_chars(_PADDING).fill_null("")


def _is_total(width: int) -> pl.Expr:
    """A spreadsheet's row of sums: a word that says so, and otherwise only numbers and gaps."""
    cells = [_cell(index) for index in range(width)]
    words = ((cell != "") & ~cell.str.to_lowercase().str.contains(NUMBER_LIKE) for cell in cells)
    says_total = pl.any_horizontal(cell.is_in(_TOTALS) for cell in cells)
    return says_total & (pl.sum_horizontal(words) == 1)


def _without_filler(batch: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Drop empty rows, totals, and the header where joined files repeat it."""
    # The first cell rules out nearly every row, at a fraction of the cost.
    is_number = batch.dtypes[0].is_float()
    is_odd = _cell(0).is_in(["", *header[:1], *_TOTALS])
    is_last = pl.row_index() == batch.height - 1
    suspect = (pl.first().is_null() if is_number else is_odd) | is_last
    suspects = batch.select(suspect).to_series().arg_true()
    filler = pl.all_horizontal(_cell(index) == "" for index in range(batch.width))
    # Where it is the only text in the table, the word may be a category.
    has_gap = pl.any_horizontal(_cell(index) == "" for index in range(len(header) or batch.width))
    filler |= _is_total(batch.width) & (has_gap | (pl.lit(suspects) == batch.height - 1))
    if header:
        filler |= pl.all_horizontal(_cell(index) == name for index, name in enumerate(header))
    dropped = suspects.filter(batch[suspects].select(filler).to_series())
    return batch.filter(~pl.row_index().is_in(dropped.implode())) if len(dropped) else batch


def _read_block(
    block: bytes,
    csv_format: CsvFormat,
    header: list[str],
    floats: Collection[int],
    rows_before: int,
) -> Iterator[pl.DataFrame]:
    """Yield a block's rows. If a row is uneven, yield the rows before it, and then raise."""
    if not block or block.isspace():
        return
    try:
        try:
            batch, is_checked = _parse(block, csv_format, floats), False
        except pl.exceptions.PolarsError:
            _require_even_rows(block, csv_format, rows_before)
            batch, is_checked = _parse_as_text(block, csv_format), True
        batch = _without_filler(batch, header)
        if not is_checked and batch[:, len(csv_format.names) - 1].has_nulls():
            _require_even_rows(block, csv_format, rows_before)
    except _UnevenRowError as error:
        valid_rows = b"".join(block.splitlines(keepends=True)[: error.lines_before])
        yield from _read_block(valid_rows, csv_format, header, floats, rows_before)
        raise
    yield batch


def read_delimited(
    pieces: Iterable[bytes], csv_format: CsvFormat, has_header: bool, floats: Collection[int]
) -> Iterator[pl.DataFrame]:
    """Yield every column. Those in `floats` stay text in a block that has more than numbers."""
    skipped, rows = csv_format.title_lines + csv_format.first_row_lines * has_header, 0
    header = csv_format.names if has_header else []
    for block in _blocks(pieces, csv_format.line_end.encode(), skipped):
        for batch in _read_block(block, csv_format, header, floats, rows):
            rows += batch.height
            yield batch

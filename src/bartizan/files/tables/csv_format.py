"""How a text table is written: its separator, where its header is, and its decimal mark."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, zip_longest

from bartizan.errors import InputError

HEAD = 1 << 18
_SEPARATORS = ",\t;|"
_USUAL_MARKS = {",": ".", ";": ","}
_ROWS = 200
_MAX_TITLE_ROWS = 20
_FILLED_SHARE = 0.6  # of the fullest row's cells; a title has fewer
# Numbers that show which mark is decimal. 1,234 does not: it may be a thousand and more.
_DECIMALS = {
    mark: re.compile(rf"[-+]?(0[{mark}]\d+|[\d{other}]+[{mark}](\d\d?|\d{{4,}}))(e[-+]?\d+)?", re.I)
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class CsvFormat:
    """The layout of one CSV file, as its first lines show it."""

    separator: str
    line_end: str
    title_lines: int
    first_row: list[str]
    first_row_lines: int
    decimal_marks: list[str | None]  # for each column

    @property
    def names(self) -> list[str]:
        """The first row, less the empty cells that a separator at the end of each line makes."""
        last = max(index for index, name in enumerate(self.first_row) if name)
        return self.first_row[: last + 1]


def _rows(head: str, separator: str) -> list[tuple[list[str], int, int]]:
    """Each row that is not empty, with the lines that it starts after and ends on."""
    reader, rows, start = csv.reader(io.StringIO(head), delimiter=separator), [], 0
    try:
        for cells in islice(reader, _ROWS):
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append((stripped, start, reader.line_num))
            start = reader.line_num
    except csv.Error:  # a cell too long for this module; the rows before it will do
        pass
    return rows


def _agreement(head: str, separator: str) -> tuple[int, int]:
    """How many rows have the usual number of cells, and that number."""
    widths = Counter(len(cells) for cells, _, _ in _rows(head, separator) if len(cells) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 1))


def _decimal_marks(rows: list[list[str]], width: int, separator: str) -> list[str | None]:
    """Find the decimal mark of each column.

    A column that does not show its mark takes that of the columns that do. A lone column with an
    unusual mark is not followed, since it may hold versions or lists of ports.
    """
    own = [
        next((mark for mark, shape in _DECIMALS.items() if any(map(shape.fullmatch, column))), None)
        for column in islice(zip_longest(*rows, fillvalue=""), width)
    ]
    shown = Counter(filter(None, own))
    usual = _USUAL_MARKS.get(separator)
    likely = (mark for mark, columns in shown.items() if columns > 1 or mark == usual)
    shared = next(likely, None) if len(shown) == 1 else None
    return [mark or shared for mark in own]


def find_csv_format(head: str) -> CsvFormat:
    """Work out a file's layout from `head`, its first `HEAD` bytes."""
    if "\0" in head[:16]:
        raise InputError("it is neither UTF-8 text nor Parquet: save it as one of them")
    line_end = "\r" if "\r" in head.partition("\n")[0].rstrip("\r") else "\n"
    head = head.replace("\r", "\n" if line_end == "\r" else "")
    separator = max(_SEPARATORS, key=lambda separator: _agreement(head, separator))
    if not (rows := _rows(head, separator)):
        raise InputError("it is empty")
    filled = [sum(map(bool, cells)) for cells, _, _ in rows]
    width = _agreement(head, separator)[1]
    ends_in_separator = not any(cells[-1] for cells, _, _ in rows if len(cells) == width)
    headers = (
        row
        for row, count in zip(rows[:_MAX_TITLE_ROWS], filled, strict=False)
        if len(row[0]) >= width - ends_in_separator and count >= _FILLED_SHARE * max(filled)
    )
    cells, start, end = next(headers, rows[0])
    if any("\ufffd" in cell for cell in cells):
        raise InputError("its first row is not UTF-8: save it as CSV UTF-8")
    cells += [""] * (width - len(cells))
    marks = _decimal_marks([row[0] for row in rows], len(cells), separator)
    return CsvFormat(separator, line_end, start, cells, end - start, marks)

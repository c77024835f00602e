"""Read a table as people save it: Parquet, JSON Lines, or text with any common separator."""

import gzip
import io
import zlib
from collections.abc import Collection
from pathlib import Path

import polars as pl

from bartizan.errors import InputError

_SEPARATORS = ",\t;|"
_TITLE_LINES = 20


def _find_header(text: str, required: Collection[str]) -> tuple[int, str] | None:
    """The line and separator with which the required columns appear."""
    for number, line in enumerate(text.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            cells = {cell.strip().strip('"').lower() for cell in line.split(separator)}
            if cells.issuperset(required):
                return number, separator
    return None


def _read_delimited(text: str, required: Collection[str]) -> pl.DataFrame:
    titles, separator = _find_header(text, required) or (0, ",")
    body = text.split("\n", titles)[-1]
    return pl.read_csv(body.encode(), separator=separator, infer_schema=False)


def _parse(path: Path, required: Collection[str]) -> pl.DataFrame:
    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        content = gzip.decompress(content)
    if content.startswith(b"PAR1"):
        return pl.read_parquet(content)
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    if text.lstrip().startswith("{"):
        return pl.read_ndjson(text.encode(), infer_schema_length=None)
    return _read_delimited(text, required)


def read_table(path: Path, required: Collection[str]) -> pl.DataFrame:
    """Return the table, with its column names trimmed and in lower case."""
    try:
        table = _parse(path, required).rename(lambda name: name.strip().lower())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except (pl.exceptions.PolarsError, zlib.error, EOFError) as error:
        raise InputError(f"cannot read {path}: {str(error).splitlines()[0]}") from error
    if missing := [name for name in required if name not in table.columns]:
        raise InputError(f"{path} has no column {missing[0]!r}; its columns are {table.columns}")
    return table

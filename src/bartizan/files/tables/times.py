"""A column of times."""

import polars as pl

from bartizan.files.times import parse_time

_YEAR_2001_IN_SECONDS = 1e9  # a smaller number is an offset or a code, not a time
_UTC = pl.Datetime("us", "UTC")
_SECONDS = r"^(.*?[ :T]\d\d?:\d\d):([0-5]\d(?:\.\d+)?)([^:\d].*)?$"


def find_day_order(cells: list[str], usual: bool | None = None) -> bool | None:
    """Whether the day comes before the month, if some cell shows it. Otherwise, `usual`."""
    doubtful = [cell for cell in cells if "/" in cell]
    by_day, by_month = (
        sum(bool(parse_time(cell, order)) for cell in doubtful) for order in (True, False)
    )
    return usual if by_day == by_month else by_day > by_month


def parse_times(cells: pl.Series, day_first: bool) -> pl.Series:
    """Read a column as `parse_time` reads a text. What cannot be read is null.

    Args:
        day_first: Whether this kind of table is known to put the day before the month.
    """
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.count():
        digits_too_many = (numbers.log10() - 9).floor() // 3 * 3  # milli-, micro- or nanoseconds
        microseconds = (numbers * 10 ** (6 - digits_too_many)).cast(pl.Int64, strict=False)
        return microseconds.set((numbers < _YEAR_2001_IN_SECONDS).fill_null(True), None).cast(_UTC)
    # Without their seconds, millions of times are a few thousand distinct texts.
    head, seconds, tail = cells.str.extract_groups(_SECONDS).struct.unnest()
    minutes = (head + tail.fill_null("")).fill_null(cells).str.strip_chars()
    distinct = minutes.drop_nulls().unique().to_list()
    if not distinct:
        return numbers.cast(_UTC)
    order = find_day_order(distinct, day_first or None)
    starts = pl.Series([parse_time(minute, order) for minute in distinct], dtype=_UTC)
    elapsed = (seconds.cast(pl.Float64).fill_null(0) * 1e6).round().cast(pl.Int64)
    times = minutes.replace_strict(distinct, starts.cast(pl.Int64), return_dtype=pl.Int64) + elapsed
    return times.cast(_UTC).alias(cells.name)

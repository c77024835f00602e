"""Timestamps as tables spell them."""

import polars as pl

_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p")
_ISO = [f"%Y-%m-%d{between}{clock}" for between in " T" for clock in (*_CLOCKS, "%H:%M:%S%.f%#z")]
_SURE = [f"{date} {clock}" for date in ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y") for clock in _CLOCKS]
_DAY_FIRST = [f"%d/%m/%Y {clock}" for clock in _CLOCKS]
_MONTH_FIRST = [f"%m/%d/%Y {clock}" for clock in _CLOCKS]
_YEAR_2001_IN_SECONDS = 1e9  # a smaller number is an offset or a code, not a time
_UTC = pl.Datetime("us", "UTC")


def _try(cells: pl.Series, formats: list[str]) -> pl.Series:
    tries = (pl.first().str.strptime(_UTC, spelling, strict=False) for spelling in formats)
    times = cells.to_frame().select(pl.coalesce(tries)).to_series()
    # In 03/04/25, any of the three could be the year.
    return times.set((times.dt.year() < 100).fill_null(False), None)


def parse_times(cells: pl.Series, day_first: bool) -> pl.Series:
    """Read ISO times, Unix times and dates with slashes. A time with no zone is taken as UTC.

    A date such as 03/04/2025 is null unless the format is known to put the day first, or other
    cells show the order.
    """
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.count():
        digits_too_many = (numbers.log10() - 9).floor() // 3 * 3  # milli-, micro- or nanoseconds
        microseconds = (numbers * 10 ** (6 - digits_too_many)).cast(pl.Int64, strict=False)
        return microseconds.set((numbers < _YEAR_2001_IN_SECONDS).fill_null(True), None).cast(_UTC)
    if (iso := _try(cells, _ISO)).count() == cells.count():
        return iso
    sure = iso.fill_null(_try(cells, _SURE))
    by_day, by_month = (sure.fill_null(_try(cells, own)) for own in (_DAY_FIRST, _MONTH_FIRST))
    if by_month.count() > by_day.count():
        return by_month
    if day_first or by_day.count() > by_month.count():
        return by_day
    return by_day.set(by_day.ne_missing(by_month), None)

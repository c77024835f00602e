"""Times as logs and tables spell them, and as a user states them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from bartizan.errors import InputError

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_UNIX_TIME = re.compile(r"(\d{10})(\d*)(?:\.(\d+))?")  # in seconds or any smaller unit
_DATE_AND_CLOCK = re.compile(
    r"(\d{1,4})([-/. ])(\w{1,3})\2(\d{1,4})[ :T]+(\d\d?)(:[\d:.,]+) ?([AP]M)? ?(.*)", re.IGNORECASE
)


def parse_time(text: str, day_first: bool | None = None) -> datetime | None:
    """Read a Unix time, an ISO time, or a date in another order with a clock after it.

    A time with no zone is UTC. A date such as 03/04/2025 needs `day_first`: it is never guessed.
    `strptime` would follow the locale.
    """
    try:
        if unix := _UNIX_TIME.fullmatch(text):
            return datetime.fromtimestamp(float(f"{unix[1]}.{unix[2]}{unix[3] or 0}"), UTC)
        moment = datetime.fromisoformat(_as_iso(text, day_first))
    except (ValueError, OverflowError, OSError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _as_iso(text: str, day_first: bool | None) -> str:
    if not (found := _DATE_AND_CLOCK.fullmatch(text)):
        return text
    day, separator, month, year, hour, rest, half, zone = found.groups()
    if len(day) == len("2025"):
        day, year = year, day
    elif month.isdigit() and separator != ".":  # dots are used only where the day comes first
        if day_first is None and day != month and max(int(day), int(month)) <= len(_MONTHS):
            raise ValueError("the day or the month may come first")
        if day_first is False or (day_first is None and int(month) > len(_MONTHS)):
            day, month = month, day
    if not month.isdigit():
        month = _MONTHS.index(month.title()) + 1
    if half:
        hour = int(hour) % 12 + 12 * (half.upper() == "PM")
    return f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}{zone}"


def parse_bound(text: str) -> datetime:
    """`now`, an age such as `2h`, or an ISO date or time, which is local unless it has a zone."""
    with suppress(ValueError, OverflowError):
        if age := re.fullmatch(r"now|(\d+) ?([smhdw])", text.strip().lower()):
            now = datetime.now(UTC).replace(microsecond=0)  # most logs have whole seconds
            return now - timedelta(**{_UNITS[age[2] or "s"]: int(age[1] or 0)})
        return datetime.fromisoformat(text.strip()).astimezone()
    raise InputError(f"{text!r} is no time: write 2025-03-02, '2025-03-02 10:00+01:00', 2h or now")

"""Times as logs spell them, and as a user states them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from bartizan.errors import InputError

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_EPOCH = re.compile(r"(\d{10})(\d*)(?:\.(\d+))?")  # in seconds or any smaller unit


@lru_cache(maxsize=1024)
def parse_time(date: str, time: str) -> datetime | None:
    """`02/Mar/2025:10:00:00 +0100`, ISO or Unix time; either part may hold all of it. A time with
    no zone is UTC. `strptime` would follow the locale."""
    text = (f"{date} {time}" if len(time) < len("2025-03-02T10:00") else time).strip(" []")
    try:
        if epoch := _EPOCH.fullmatch(text):
            return datetime.fromtimestamp(float(f"{epoch[1]}.{epoch[2]}{epoch[3] or 0}"), UTC)
        if text[2:3] == "/":
            month = _MONTHS.index(text[3:6].title()) + 1
            text = f"{text[7:11]}-{month:02}-{text[:2]}T{text[12:].replace(' ', '')}"
        moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_bound(text: str) -> datetime:
    """`now`, an age such as `2h`, or an ISO date or time, which is local unless it has a zone."""
    with suppress(ValueError, OverflowError):
        if age := re.fullmatch(r"now|(\d+) ?([smhdw])", text.strip().lower()):
            now = datetime.now(UTC).replace(microsecond=0)  # most logs have whole seconds
            return now - timedelta(**{_UNITS[age[2] or "s"]: int(age[1] or 0)})
        return datetime.fromisoformat(text.strip()).astimezone()
    raise InputError(f"{text!r} is no time: write 2025-03-02, '2025-03-02 10:00+01:00', 2h or now")

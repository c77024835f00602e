"""Why the time of an alert could not be read."""

import re

from bartizan.alerts.escape import shorten

_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_MONTHS = 12
_MAX_SHOWN = 80


def explain_unread_time(written: str) -> str:
    """A sentence that quotes the time as the input spells it, and names the cause."""
    if not written:
        return "the time is missing"
    date, cause = _DATE.match(written), "is in no known form"
    if date and len(date[4]) == len("25"):
        cause = "is ambiguous, since its year has two digits"
    elif date and date[2] != "." and max(int(date[1]), int(date[3])) <= _MONTHS:
        cause = "is ambiguous, since the day or the month may come first"
    return f"the time {shorten(written, _MAX_SHOWN)} {cause}"

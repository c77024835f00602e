"""The alert that every view shows. Secrets are masked before one exists."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

from bartizan.alerts.verdict import Finding

_Alerts = TypeVar("_Alerts", bound=Any)
_QUOTED = ("target", "referer", "agent", "unparsed")
UNINSPECTED = "uninspected"  # in place of a class, where a guard could not read a request
DENY, BAN = "deny", "ban"  # likewise, where the policy refuses one
_ORIGIN = re.compile(r"https?://([\w.-]+)(?::\d+)?(?=[/?]|$)", re.IGNORECASE)


def domain_of(target: str) -> str:
    return origin[1] if (origin := _ORIGIN.match(target)) else ""


def path_of(target: str) -> str:
    origin = _ORIGIN.match(target)
    return target[origin.end() if origin else 0 :].partition("?")[0] or "/" * bool(target)


@dataclass(slots=True)
class Alert:
    """One flagged request. Its text is hostile: each view escapes it. Absent parts are empty."""

    attack: str
    score: float
    complete: bool
    findings: tuple[Finding, ...]
    time: datetime | None
    client: str
    method: str
    target: str
    referer: str
    agent: str
    file: str = ""
    line: int = 0
    status: int | None = None
    unparsed: str = ""  # the whole line, if it had no known format
    time_error: str = ""  # why `time` is None, if the line has a time

    @property
    def path(self) -> str:
        return path_of(self.target)


def masked(alerts: _Alerts, mask: Callable[[Any], Any]) -> _Alerts:
    """Mask what an `Alert`, or a table of them, quotes. Findings come masked already."""
    return replace(alerts, **{part: mask(getattr(alerts, part)) for part in _QUOTED})

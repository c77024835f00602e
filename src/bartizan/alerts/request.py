"""The alert that every view shows. Secrets are masked before one exists."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from bartizan.alerts.times import explain_unread_time
from bartizan.alerts.verdict import Finding, Verdict

UNINSPECTED = "uninspected"  # in place of a class, where a guard could not read a request
_ORIGIN = re.compile(r"https?://([\w.-]+)(?::\d+)?(?=[/?]|$)", re.IGNORECASE)


def headings(attack: str, client: str, path: str) -> dict[str, str]:
    return {"Class": attack, "Client": client, "Path": path}


def path_of(target: str) -> str:
    origin = _ORIGIN.match(target)
    return target[origin.end() if origin else 0 :].partition("?")[0] or "/" * bool(target)


@dataclass(slots=True)
class LoggedRequest:
    """What a log or a guard saw of one request, not yet masked. Absent parts are empty."""

    unparsed: str  # the whole line, if it had no known format
    client: str
    time: datetime | None
    method: str
    target: str
    referer: str
    agent: str
    status: int | None = None
    unread_time: str = ""  # as it is written, if it cannot be read


@dataclass(slots=True)
class Alert:
    """One flagged request. Its text is hostile: each view escapes it. Absent parts are empty."""

    file: str
    line: int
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
    status: int | None
    unparsed: str  # the whole line, if it had no known format
    time_error: str = ""  # why `time` is None, if the line has a time

    def grouping(self) -> tuple[dict[str, str], int | None]:
        """The keys that a summary counts it under, and its response status."""
        return headings(self.attack, self.client, self.path), self.status

    @property
    def path(self) -> str:
        return path_of(self.target)

    @property
    def domain(self) -> str:
        return origin[1] if (origin := _ORIGIN.match(self.target)) else ""


def build_alert(
    file: str, line: int, entry: LoggedRequest, verdict: Verdict, mask: Callable[[str], str]
) -> Alert:
    """Join a request and its verdict. `mask` hides the secrets in a text."""
    return Alert(
        file=file,
        line=line,
        attack=verdict.attack or UNINSPECTED,
        score=verdict.score,
        complete=verdict.complete,
        findings=verdict.findings,
        time=entry.time,
        client=entry.client,
        method=entry.method,
        target=mask(entry.target),
        referer=mask(entry.referer),
        agent=mask(entry.agent),
        status=entry.status,
        unparsed=mask(entry.unparsed),
        time_error=entry.unread_time and explain_unread_time(mask(entry.unread_time)),
    )

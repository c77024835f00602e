"""The alert that every view shows. Secrets are masked before one exists."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from bartizan.alerts.times import explain_unread_time
from bartizan.payload.verdict import Finding, Verdict

if TYPE_CHECKING:  # importing them loads Numba, which flow commands do without
    from bartizan.logs.batches import Entry
    from bartizan.payload.secrets import Secrets

UNINSPECTED = "uninspected"  # in place of a class, where a guard could not read a request
_ORIGIN = re.compile(r"https?://([\w.-]+)(?::\d+)?(?=[/?]|$)", re.IGNORECASE)


def headings(attack: str, client: str, path: str) -> dict[str, str]:
    return {"Class": attack, "Client": client, "Path": path}


def path_of(target: str) -> str:
    origin = _ORIGIN.match(target)
    return target[origin.end() if origin else 0 :].partition("?")[0] or "/" * bool(target)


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


def raise_alert(
    file: str, line: int, entry: "Entry", verdict: Verdict, secrets: "Secrets"
) -> Alert:
    assert verdict.attack is not None
    return Alert(
        file=file,
        line=line,
        attack=verdict.attack,
        score=verdict.score,
        complete=verdict.complete,
        findings=verdict.findings,
        time=entry.time,
        client=entry.client,
        method=entry.method,
        target=secrets.mask(entry.target),
        referer=secrets.mask(entry.referer),
        agent=secrets.mask(entry.agent),
        status=entry.status,
        unparsed=secrets.mask(entry.unparsed),
        time_error=entry.unread_time and explain_unread_time(secrets.mask(entry.unread_time)),
    )

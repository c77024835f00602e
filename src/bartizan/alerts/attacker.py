"""Who is attacking, why we say so, and what may have worked. Views escape all of its text."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Evidence:
    """Requests of one client that were alike, shown by the first of them. Secrets are masked."""

    file: str
    line: int
    time: datetime | None
    method: str
    target: str
    status: int | None
    count: int


@dataclass(frozen=True, slots=True)
class Reason:
    """One thing that an attacker did, in words that a person can check against the log.

    Attributes:
        kind: `payload`, `probe`, `hunting`, `guessing`, `relay` or `tool`.
        evidence: A few of the requests behind it.
    """

    kind: str
    text: str
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True, slots=True)
class Attacker:
    """A hostile client.

    Attributes:
        why_no_ban: Empty if it is safe to ban.
        requests: All that it sent, and `hostile_requests` those that its reasons rest on.
        first, last: The times of its hostile requests.
    """

    address: str
    reasons: tuple[Reason, ...]
    why_no_ban: str
    requests: int
    hostile_requests: int
    first: datetime | None
    last: datetime | None
    agent: str

    @property
    def ban(self) -> bool:
        return not self.why_no_ban


@dataclass(frozen=True, slots=True)
class Breach:
    """An attack that may have worked, to judge by how the site answered."""

    address: str
    text: str
    evidence: Evidence


@dataclass(frozen=True)
class Assessment:
    """What a run concludes. Both lists have the worst first.

    Attributes:
        advice: Sentences for the operator, such as how to log the real client.
        first, last: The times that the input covers.
    """

    attackers: list[Attacker] = field(default_factory=list)
    breaches: list[Breach] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    first: datetime | None = None
    last: datetime | None = None

"""What a check returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

MAX_FINDINGS = 16


@dataclass(frozen=True, slots=True)
class Finding:
    """One field that holds an attack.

    Attributes:
        field: Where it is, such as `path`, `query.q`, `cookie.id` or `body.user.name`.
        attack: `xss`, `sqli`, `traversal` or `cmdi`.
        score: From 0 to 1.
        length: Of the decoded field, in bytes.
        evidence: Decoded text around the attack, or None if it is secret. It is hostile input:
            escape it for wherever it is shown.
        highlight: The slice of `evidence` that the network was looking at.
    """

    field: str
    attack: str
    score: float
    length: int
    evidence: str | None = None
    highlight: tuple[int, int] | None = None


class _OnDemand:
    """Works a verdict's findings out when they are first read. Most callers read only `attack`."""

    def __get__(self, verdict: "Verdict | None", _: type) -> tuple[Finding, ...]:
        if verdict is None:
            return ()  # the default of the dataclass's field
        known = vars(verdict)
        if find := known.get("_find"):
            known["findings"], known["_find"] = find(), None
        findings: tuple[Finding, ...] = known["findings"]
        return findings


@dataclass(frozen=True, init=False)
class Verdict:
    """The result for one value, URL or request.

    Attributes:
        attack: The class of the highest-scoring field, or None.
        score: The highest score of any field, from 0 to 1.
        complete: False if text was left unread. Then an `attack` of None does not mean clean.
        findings: Strongest first.
    """

    attack: str | None
    score: float
    complete: bool
    findings: tuple[Finding, ...] = cast(Any, _OnDemand())

    def __init__(
        self,
        attack: str | None,
        score: float,
        complete: bool,
        findings: tuple[Finding, ...] | Callable[[], tuple[Finding, ...]] = (),
    ) -> None:
        known = self.__dict__  # a frozen dataclass's own `__init__` takes twice as long
        known["attack"], known["score"], known["complete"] = attack, score, complete
        known["_find" if callable(findings) else "findings"] = findings

    def __reduce__(self) -> tuple[Any, ...]:
        return Verdict, (self.attack, self.score, self.complete, self.findings)

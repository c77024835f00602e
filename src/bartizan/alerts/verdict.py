"""What a check returns."""

from dataclasses import dataclass
from typing import cast

MAX_FINDINGS = 16


@dataclass(frozen=True, slots=True)
class Finding:
    """One field that holds an attack.

    Attributes:
        field: Where it is, such as `path`, `query.q`, `cookie.id` or `body.user.name`.
        attack: Its class, such as `xss` or `probe`.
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


@dataclass(frozen=True, slots=True)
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
    findings: tuple[Finding, ...] = ()


def _read_findings(verdict: Verdict) -> tuple[Finding, ...]:
    if callable(findings := _SLOT.__get__(verdict)):
        _SLOT.__set__(verdict, findings := findings())
    return cast(tuple[Finding, ...], findings)


# Most callers read only `attack`. So `findings` may be given as a function, which is called when
# they are first read. With slots, every serialiser has to read them this way.
_SLOT = vars(Verdict)["findings"]
Verdict.findings = property(_read_findings, _SLOT.__set__)  # type: ignore[assignment, misc]

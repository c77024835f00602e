"""What a check returns."""

from collections.abc import Sequence
from dataclasses import dataclass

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

    @staticmethod
    def merge(parts: Sequence["Verdict"], complete: bool) -> "Verdict":
        """The verdict on a whole, from those on its parts."""
        if len(parts) == 1 and parts[0].complete == complete:
            return parts[0]
        if not (flagged := [part for part in parts if part.attack]):
            return Verdict(None, max((part.score for part in parts), default=0), complete)
        strongest = max(flagged, key=lambda part: part.score)
        findings = sorted(
            (one for part in flagged for one in part.findings), key=lambda one: -one.score
        )
        return Verdict(strongest.attack, strongest.score, complete, tuple(findings[:MAX_FINDINGS]))

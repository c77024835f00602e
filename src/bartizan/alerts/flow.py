"""The alert for one row of a flow table."""

from dataclasses import dataclass
from datetime import datetime

from bartizan.alerts.counts import Group
from bartizan.alerts.escape import printable, shorten

_MAX_TEXT = 200


def _spell(value: float | str | None) -> str:
    if value is None:
        return "missing"
    return f"{value:.6g}" if isinstance(value, float) else shorten(str(value), _MAX_TEXT)


@dataclass(slots=True)
class Reason:
    """A feature that raised the score. Values are in the table's own units; None is a gap."""

    field: str
    value: float | str | None
    contribution: float

    def __str__(self) -> str:
        return f"{printable(self.field)} = {_spell(self.value)}"


@dataclass(slots=True)
class Deviation(Reason):
    """A reason from a model that knows what is usual."""

    expected: float | str | None

    def __str__(self) -> str:
        return f"{Reason.__str__(self)} (expected {_spell(self.expected)})"


@dataclass(slots=True)
class Endpoint:
    """One end of a flow."""

    address: str | None
    port: int | None

    def __str__(self) -> str:
        host = f"[{self.address}]" if ":" in (self.address or "") else self.address or ""
        if self.port is None:
            return host
        return f"{host}:{self.port}" if host else f"port {self.port}"


@dataclass(slots=True)
class FlowAlert:
    """One flagged flow, with the features that raised its score."""

    file: str
    row: int
    attack: str
    score: float
    reasons: list[Reason]
    time: datetime | None
    source: Endpoint
    destination: Endpoint
    identifiers: dict[str, str | None] | None  # the row's other names, as the table spells them
    time_error: str = ""  # why `time` is None, if the table has times

    def groups(self) -> list[Group]:
        """The keys that a summary counts it under. A flow has no response status."""
        feature = self.reasons[0].field if self.reasons else ""
        hosts = {"Source": self.source.address or "", "Destination": self.destination.address or ""}
        port = str(self.destination.port or "")
        keys = {"Class": self.attack, **hosts, "Port": port, "Main feature": feature}
        return [(heading, key, None, 1) for heading, key in keys.items()]

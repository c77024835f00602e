"""The alert for one row of a flow table."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(slots=True)
class Reason:
    """A feature that raised the score. Values are in the table's own units; None is a gap."""

    field: str
    value: float | str | None
    contribution: float


@dataclass(slots=True)
class Deviation(Reason):
    """A reason from a model that knows what is usual."""

    expected: float | str | None


@dataclass(slots=True)
class Endpoint:
    address: str | None
    port: int | None

    def __str__(self) -> str:
        host = f"[{self.address}]" if ":" in (self.address or "") else self.address or ""
        if self.port is None:
            return host
        return f"{host}:{self.port}" if host else f"port {self.port}"


@dataclass(slots=True)
class FlowAlert:
    file: str
    row: int
    attack: str
    score: float
    reasons: list[Reason]
    time: datetime | None
    source: Endpoint
    destination: Endpoint
    identifiers: dict[str, str | None] | None  # the row's other names, as the table spells them

    def grouping(self) -> tuple[dict[str, str], None]:
        """The keys that a summary counts it under. A flow has no response status."""
        feature = self.reasons[0].field if self.reasons else ""
        hosts = {"Source": self.source.address or "", "Destination": str(self.destination)}
        return {"Class": self.attack, **hosts, "Main feature": feature}, None

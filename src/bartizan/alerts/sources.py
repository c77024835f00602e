"""What each source of flow alerts did, in bounded memory."""

from dataclasses import dataclass, field
from datetime import datetime
from heapq import nlargest

from bartizan.alerts.flow import FlowAlert

MAX_DISTINCT = 1000  # hosts and ports that are told apart for one source
_MAX_SOURCES = 2000


@dataclass(slots=True)
class Source:
    """The alerts of one source address, summed up."""

    strongest: FlowAlert
    first: datetime | None
    last: datetime | None
    alerts: int = 0
    hosts: set[str | None] = field(default_factory=set)
    ports: set[int | None] = field(default_factory=set)

    def add(self, alert: FlowAlert) -> None:
        self.alerts += 1
        if alert.score > self.strongest.score:
            self.strongest = alert
        if time := alert.time:
            self.first, self.last = min(self.first or time, time), max(self.last or time, time)
        if len(self.hosts) < MAX_DISTINCT:
            self.hosts.add(alert.destination.address)
        if len(self.ports) < MAX_DISTINCT:
            self.ports.add(alert.destination.port)


class Sources:
    """Groups flow alerts by their source address. A row with no source is a group of its own.

    Past a limit, the half with the lowest scores is forgotten.
    """

    def __init__(self) -> None:
        self._by_source: dict[object, Source] = {}

    def add(self, alert: FlowAlert) -> None:
        source = alert.source.address or (alert.file, alert.row)
        if source not in self._by_source:
            if len(self._by_source) >= _MAX_SOURCES:
                self._by_source = dict(self._ranked(_MAX_SOURCES // 2))
            self._by_source[source] = Source(alert, alert.time, alert.time)
        self._by_source[source].add(alert)

    def __len__(self) -> int:
        return len(self._by_source)

    def strongest(self, count: int) -> list[Source]:
        """By their highest scores, so that one flow is not lost behind a scan's thousands."""
        return [source for _, source in self._ranked(count)]

    def _ranked(self, count: int) -> list[tuple[object, Source]]:
        return nlargest(count, self._by_source.items(), key=lambda item: item[1].strongest.score)

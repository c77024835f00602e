"""Alerts counted by class, client and path, in bounded memory."""

from collections import Counter, defaultdict

from bartizan.alerts.record import Alert

OTHERS = "(others)"
_MAX_KEYS = 50_000
_MAX_KEY_LENGTH = 120


class Ranking:
    """For each key, how its alerts were answered. Past a limit, new keys count as `OTHERS`."""

    def __init__(self) -> None:
        self._statuses: defaultdict[str, Counter[int | None]] = defaultdict(Counter)

    def add(self, key: str, status: int | None) -> None:
        if key := key[:_MAX_KEY_LENGTH]:
            has_room = key in self._statuses or len(self._statuses) < _MAX_KEYS
            self._statuses[key if has_room else OTHERS][status] += 1

    def __len__(self) -> int:
        return len(self._statuses)

    def top(self, count: int) -> list[tuple[str, Counter[int | None]]]:
        return sorted(self._statuses.items(), key=lambda item: -item[1].total())[:count]


class Tally:
    def __init__(self) -> None:
        self.alerts = 0
        self.classes, self.clients, self.paths = Ranking(), Ranking(), Ranking()

    def add(self, alert: Alert) -> None:
        self.alerts += 1
        self.classes.add(alert.attack, alert.status)
        self.clients.add(alert.client, alert.status)
        self.paths.add(alert.path, alert.status)

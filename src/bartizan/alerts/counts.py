"""Alerts counted under several headings, in bounded memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeAlias

Group: TypeAlias = tuple[str, str, int | None, int]  # a heading, key, status and count of alerts

OTHERS = "(others)"
_MAX_KEYS = 50_000
_MAX_KEY_LENGTH = 120


class Ranking:
    """For each key, its alerts by response status. Past a limit, new keys count as `OTHERS`."""

    def __init__(self) -> None:
        self._statuses: defaultdict[str, Counter[int | None]] = defaultdict(Counter)

    def add(self, key: str, status: int | None, count: int) -> None:
        if key := key[:_MAX_KEY_LENGTH]:
            has_room = key in self._statuses or len(self._statuses) < _MAX_KEYS
            self._statuses[key if has_room else OTHERS][status] += count

    def __len__(self) -> int:
        return len(self._statuses)

    def top(self, count: int) -> list[tuple[str, Counter[int | None]]]:
        return sorted(self._statuses.items(), key=lambda item: -item[1].total())[:count]


class AlertCounts:
    """The summary of a run: a `Ranking` for each heading, such as Client or Path."""

    def __init__(self) -> None:
        self.alerts = 0
        self.rankings: defaultdict[str, Ranking] = defaultdict(Ranking)

    def add(self, alerts: int, groups: Iterable[Group]) -> None:
        self.alerts += alerts
        for heading, key, status, count in groups:
            self.rankings[heading].add(key, status, count)

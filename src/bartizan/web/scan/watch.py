"""Keep track of a scan's attackers, and keep their file up to date while it follows a log."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic

from bartizan.alerts.attacker import Assessment
from bartizan.alerts.attacker_file import write_attackers
from bartizan.web.attackers.assessment import assess
from bartizan.web.attackers.history import History
from bartizan.web.scan.results import ScanResult
from bartizan.web.scan.scanner import Scanner

_SHORTEST_PAUSE, _LONGEST_PAUSE = 1, 60  # seconds between assessments: with news, and without
_PAUSE_PER_WORK = 5  # so that assessing a long history leaves time to read the log


class AttackerWatch:
    """Gathers a scan's results, and says who its attackers are."""

    def __init__(self, current_scanner: Callable[[], Scanner], file: Path | None) -> None:
        self._current_scanner, self._file, self._history = current_scanner, file, History()
        self._is_live = self._has_news = False
        self._latest_read = self._due = self._overdue = 0.0

    def add(self, result: ScanResult) -> None:
        latest = self._history.last
        for visits in result.visits:
            self._history.add(visits)
            self._has_news = True
        if self._history.last > latest:
            self._latest_read = monotonic()

    def assess(self) -> Assessment:
        """Bans expire only in a log that is followed. Its clock runs on while it is silent."""
        scanner = self._current_scanner()
        now = self._history.last + int(monotonic() - self._latest_read) if self._is_live else None
        return assess(self._history, scanner.policy.proxies, scanner.detector.secrets, now)

    def write(self, assessment: Assessment) -> None:
        if self._file:
            write_attackers(self._file, assessment.attackers)

    def keep_up(self) -> None:
        """Rewrite the file if it is time to. Call this often while following."""
        self._is_live, started = True, monotonic()
        if self._file and started >= (self._due if self._has_news else self._overdue):
            self.write(self.assess())
            pause = max(_SHORTEST_PAUSE, _PAUSE_PER_WORK * (monotonic() - started))
            self._due, self._overdue = started + pause, started + max(pause, _LONGEST_PAUSE)
            self._has_news = False

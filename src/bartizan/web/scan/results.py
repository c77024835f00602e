"""What became of the lines of a log, and the alerts among them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from bartizan.alerts.request import Alert

EXAMPLES = 3


@dataclass
class LineFaults:
    """How many lines had some fault, and the first few of them, masked."""

    count: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)

    def add(self, other: Self, lines_before: int) -> None:
        self.count += other.count
        self.examples += [(lines_before + line, text) for line, text in other.examples]
        del self.examples[EXAMPLES:]


@dataclass
class Coverage:
    """How many lines were parsed, and which were not. Blank ones count only in `lines`."""

    lines: int = 0
    parsed: int = 0
    other: int = 0  # headers, and messages that are no requests
    unparsed: LineFaults = field(default_factory=LineFaults)
    incomplete: LineFaults = field(default_factory=LineFaults)
    time_error: str = ""  # the first of any alert

    def extend(self, later: Self) -> None:
        self.unparsed.add(later.unparsed, self.lines)
        self.incomplete.add(later.incomplete, self.lines)
        self.lines += later.lines
        self.parsed += later.parsed
        self.other += later.other
        self.time_error = self.time_error or later.time_error


@dataclass
class ScanResult:
    """What was found in a stretch of a log. Line numbers count from the stretch's start."""

    coverage: Coverage = field(default_factory=Coverage)
    alerts: list[Alert] = field(default_factory=list)
    # Further alerts, of which nobody wants the details: by class, client, path and status.
    counted: Counter[tuple[str, str, str, int | None]] = field(default_factory=Counter)

    def append_to(self, earlier: Coverage) -> Self:
        """Add to the coverage of the `earlier` lines, and number the alerts on from them."""
        for alert in self.alerts:
            alert.line += earlier.lines
        earlier.extend(self.coverage)
        return self

    def extend(self, later: Self) -> None:
        self.alerts += later.append_to(self.coverage).alerts
        self.counted.update(later.counted)

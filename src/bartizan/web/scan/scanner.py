"""Scan one chunk. Chunks are independent, so any thread or machine can take any of them."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from bartizan.alerts.request import Alert, build_alert, path_of
from bartizan.alerts.times import explain_unread_time
from bartizan.errors import InputError
from bartizan.native.records import Array
from bartizan.web.detector import Detector, Verdict
from bartizan.web.detector.inspector import Inspector
from bartizan.web.logs.batches import Batch
from bartizan.web.logs.chunks import Chunk
from bartizan.web.logs.parse.line import Outcome, Role
from bartizan.web.payload.weights import ATTACKS
from bartizan.web.policy.exclusions import explain
from bartizan.web.policy.policy import Policy
from bartizan.web.scan.results import EXAMPLES, Coverage, LineFaults, ScanResult

ALL = sys.maxsize
_MAX_EXAMPLE = 400
# The name of each role's field, and whether it is secret. The user comes from Authorization, and
# operators log cookies and tokens in extra fields, under no name that we could recognise.
ROOTS = {
    Role.TARGET: ("", False),
    Role.REFERER: ("header.Referer", False),
    Role.AGENT: ("header.User-Agent", False),
    Role.COOKIE: ("cookie", True),
    Role.BODY: ("body", False),
    Role.USER: ("user", True),
    Role.EXTRA: ("extra", True),
    Role.RAW: ("line", False),
}


@dataclass(frozen=True)
class Period:
    """The times between `--since` and `--until`."""

    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise InputError(f"no time lies {self}: --until is the first moment left out")

    def __str__(self) -> str:
        bounds = (("from", self.since), ("until", self.until))
        return " ".join(f"{word} {time:%Y-%m-%d %H:%M:%S %z}" for word, time in bounds if time)

    def holds(self, time: datetime | None) -> bool:
        """A line with no time may lie in any period."""
        return not time or (
            (self.since or time) <= time and not (self.until and time >= self.until)
        )


@dataclass(frozen=True)
class Scanner:
    """Turns chunks of a log into alerts, and an account of their lines."""

    detector: Detector
    policy: Policy = field(default_factory=Policy)
    period: Period = field(default_factory=Period)

    def scan(self, file: str, chunk: Chunk, most: int = ALL) -> ScanResult:
        """Alerts after the first `most` may be only counted, which takes a tenth of the time."""
        scanned = ScanResult()
        with self.detector.inspector() as inspector:
            for batch in chunk.batches():
                scanned.extend(self._scan_batch(inspector, file, batch, most - len(scanned.alerts)))
        return scanned

    def _scan_batch(self, inspector: Inspector, file: str, batch: Batch, most: int) -> ScanResult:
        inspector.inspect(batch.data, batch.inputs)
        owners, outcomes = batch.inputs["owner"], batch.lines["outcome"]
        incomplete = np.union1d(owners[~batch.inputs["complete"]], batch.cut_lines())
        coverage = Coverage(
            lines=len(outcomes),
            parsed=int(np.count_nonzero(outcomes == Outcome.REQUEST)),
            other=int(np.count_nonzero(outcomes == Outcome.OTHER)),
            unparsed=self._line_faults(batch, np.flatnonzero(outcomes == Outcome.UNPARSED)),
            incomplete=self._line_faults(batch, incomplete),
        )
        rows = np.flatnonzero(batch.inputs["logit"] >= self.detector.logit_threshold)
        if not len(rows):
            return ScanResult(coverage)
        if self.period != Period():
            rows = rows[list(map(self.period.holds, batch.times(owners[rows])))]
        lines = np.unique(owners[rows])
        # Whether an exclusion excuses a line shows only in its details.
        is_detailed = np.isin(owners[rows], lines[: None if self.policy.exclude else max(most, 0)])
        alerts = self._alerts(inspector, file, batch, rows[is_detailed], set(incomplete.tolist()))
        counted = rows[~is_detailed]
        coverage.time_error = next(
            (alert.time_error for alert in alerts if alert.time_error), ""
        ) or self._time_error(batch, owners[counted[:1]])
        return ScanResult(coverage, alerts, self._count(batch, counted))

    def _time_error(self, batch: Batch, lines: Array) -> str:
        written = "".join(batch.unread_times(lines, batch.times(lines)))
        return written and explain_unread_time(self.detector.secrets.mask(written))

    def _line_faults(self, batch: Batch, lines: Array) -> LineFaults:
        if not len(lines):
            return LineFaults()
        first = lines[:EXAMPLES]
        texts = (self.detector.secrets.mask(text) for text in batch.texts(first, Role.RAW))
        return LineFaults(
            len(lines),
            [(n + 1, t[:_MAX_EXAMPLE]) for n, t in zip(first.tolist(), texts, strict=True)],
        )

    def _alerts(
        self, inspector: Inspector, file: str, batch: Batch, rows: Array, unread: set[int]
    ) -> list[Alert]:
        """Flagged inputs are inspected again: a workspace keeps only the last one's fields."""
        lines, firsts = np.unique(batch.inputs["owner"][rows], return_index=True)
        bounds = [*firsts.tolist(), len(rows)]
        roles = batch.inputs["role"][rows].tolist()
        alerts, mask = [], self.detector.secrets.mask
        flagged, threshold = batch.inputs[rows], self.detector.logit_threshold
        for place, (line, entry) in enumerate(
            zip(lines.tolist(), batch.entries(lines), strict=True)
        ):
            excused = self.policy.exclusions(entry.method, path_of(entry.target))
            parts = [
                explain(
                    inspector,
                    batch.data,
                    flagged[at : at + 1],
                    threshold,
                    *ROOTS[roles[at]],
                    excused,
                )
                for at in range(bounds[place], bounds[place + 1])
            ]
            if (verdict := Verdict.merge(parts, line not in unread)).attack:
                alerts.append(build_alert(file, line + 1, entry, verdict, mask))
        return alerts

    def _count(self, batch: Batch, rows: Array) -> Counter[tuple[str, str, str, int | None]]:
        flagged = batch.inputs[rows]
        strongest = flagged[np.lexsort((-flagged["logit"], flagged["owner"]))]
        lines, firsts = np.unique(strongest["owner"], return_index=True)
        attacks = np.take(ATTACKS, strongest["attack"][firsts]).tolist()
        paths = map(self.detector.secrets.mask, map(path_of, batch.texts(lines, Role.TARGET)))
        return Counter(
            zip(attacks, batch.clients(lines), paths, batch.statuses(lines), strict=True)
        )

"""Scan one chunk of lines. Chunks are independent, so any thread can take any of them."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

import numpy as np

from bartizan.alerts.record import Alert, raise_alert
from bartizan.detector import Detector, Finding, Verdict
from bartizan.detector.inspector import Inspector
from bartizan.logs.batches import Batch, parse
from bartizan.logs.lines import Format, Role
from bartizan.native.records import Array
from bartizan.payload.findings import to_score
from bartizan.payload.network import ATTACKS

_EXAMPLES = 3
_MAX_EXAMPLE = 400
# The name of each role's field, and whether it is secret. The user comes from Authorization, and
# operators log cookies and tokens in extra fields, under no name that we could recognise.
_ROOTS = {
    Role.REQUEST: ("", False),
    Role.REFERER: ("header.Referer", False),
    Role.AGENT: ("header.User-Agent", False),
    Role.USER: ("user", True),
    Role.EXTRA: ("extra", True),
    Role.RAW: ("line", False),
}


@dataclass
class Oddities:
    """How many lines had some fault, and the first few of them, masked."""

    count: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)

    def add(self, other: Self, lines_before: int) -> None:
        self.count += other.count
        self.examples += [(lines_before + line, text) for line, text in other.examples]
        del self.examples[_EXAMPLES:]


@dataclass
class Coverage:
    """What became of a stretch of lines."""

    lines: int = 0
    parsed: int = 0
    unparsed: Oddities = field(default_factory=Oddities)
    incomplete: Oddities = field(default_factory=Oddities)

    def extend(self, later: Self) -> None:
        self.unparsed.add(later.unparsed, self.lines)
        self.incomplete.add(later.incomplete, self.lines)
        self.lines += later.lines
        self.parsed += later.parsed


@dataclass
class Scanned:
    """Line numbers count from the start of what was scanned."""

    coverage: Coverage = field(default_factory=Coverage)
    alerts: list[Alert] = field(default_factory=list)

    def extend(self, later: Self) -> None:
        for alert in later.alerts:
            alert.line += self.coverage.lines
        self.alerts += later.alerts
        self.coverage.extend(later.coverage)


def _oddities(detector: Detector, batch: Batch, lines: Array) -> Oddities:
    examples = [
        (line + 1, detector.secrets.mask(batch.entry(line).raw)[:_MAX_EXAMPLE])
        for line in lines[:_EXAMPLES].tolist()
    ]
    return Oddities(len(lines), examples)


def _explain(
    detector: Detector, inspector: Inspector, batch: Batch, rows: list[int], complete: bool
) -> Verdict:
    """Inspect a line's flagged inputs again, since a workspace keeps only the last one's fields."""
    findings: list[Finding] = []
    for row in rows:
        inspector.inspect(batch.data, batch.inputs[row : row + 1])
        root, secret = _ROOTS[batch.inputs["role"][row]]
        findings += inspector.findings.read(detector.logit_threshold, root, secret)
    findings.sort(key=lambda finding: -finding.score)
    strongest = batch.inputs[max(rows, key=batch.inputs["logit"].item)]
    attack, score = ATTACKS[strongest["attack"]], to_score(float(strongest["logit"]))
    return Verdict(attack, score, complete, tuple(findings))


def _scan_batch(detector: Detector, inspector: Inspector, batch: Batch, file: str) -> Scanned:
    inspector.inspect(batch.data, batch.inputs)
    owners, formats = batch.inputs["owner"], batch.lines["format"]
    unparsed = np.flatnonzero(formats == Format.UNPARSED)
    incomplete = np.union1d(owners[~batch.inputs["complete"]], batch.cut_lines())
    coverage = Coverage(
        lines=len(formats),
        parsed=int(np.count_nonzero(formats != Format.BLANK)) - len(unparsed),
        unparsed=_oddities(detector, batch, unparsed),
        incomplete=_oddities(detector, batch, incomplete),
    )
    alerts, unread = [], set(incomplete.tolist())
    flagged = np.flatnonzero(batch.inputs["logit"] >= detector.logit_threshold).tolist()
    for line, rows in groupby(flagged, owners.item):
        verdict = _explain(detector, inspector, batch, list(rows), line not in unread)
        alerts.append(raise_alert(file, line + 1, batch.entry(line), verdict, detector.secrets))
    return Scanned(coverage, alerts)


def scan_chunk(detector: Detector, file: str, chunk: bytes) -> Scanned:
    scanned = Scanned()
    with detector.inspector() as inspector:
        for batch in parse(chunk):
            scanned.extend(_scan_batch(detector, inspector, batch, file))
    return scanned

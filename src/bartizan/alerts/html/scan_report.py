"""The report of a scan. The page gets the alerts as data, and its script does the rest."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from markupsafe import Markup

from bartizan.alerts.escape import printable, shorten
from bartizan.alerts.html import write_page
from bartizan.alerts.request import Alert
from bartizan.alerts.text_table import TextTable
from bartizan.alerts.verdict import Finding

MAX_ALERTS = 150_000  # of each kind: answered with 2xx or 5xx, and the others
_MAX_TEXT, _MAX_FINDINGS = 300, 3


def _finding(finding: Finding) -> list[str]:
    if finding.evidence is None or finding.highlight is None:
        return [printable(finding.field)]
    text, (start, end) = finding.evidence, finding.highlight
    return list(map(printable, (finding.field, text[:start], text[start:end], text[end:])))


class ScanReport:
    """Collects a scan's alerts, and writes them as one searchable page."""

    def __init__(self) -> None:
        self._urgent: list[msgspec.Raw] = []
        self._others: list[msgspec.Raw] = []
        self._texts: dict[str, int] = {}  # those that repeat are sent once
        self._left_out = 0

    def add(self, alerts: Iterable[Any]) -> None:
        for alert in alerts:
            rows = self._urgent if (alert.status or 0) // 100 in (2, 5) else self._others
            if len(rows) < MAX_ALERTS:
                rows.append(msgspec.Raw(msgspec.json.encode(self._row(alert))))
            else:
                self._left_out += 1

    def _row(self, alert: Alert) -> list[Any]:
        shared = (alert.file, alert.attack, alert.client, alert.method, alert.agent)
        return [
            *(
                self._texts.setdefault(shorten(text, _MAX_TEXT), len(self._texts))
                for text in shared
            ),
            alert.line,
            alert.time and alert.time.timestamp(),
            alert.status,
            round(alert.score, 3),
            shorten(alert.target or alert.unparsed, _MAX_TEXT),
            list(map(_finding, alert.findings[:_MAX_FINDINGS])),
        ]

    def write(self, path: Path, summary: str, gaps: Sequence[Sequence[str]]) -> None:
        """`gaps` are rows of a place, and what was not read there."""
        if self._left_out:
            summary += (
                f" This page leaves out the last {self._left_out:,} alerts; --output has all."
            )
        data = msgspec.json.encode(
            {"texts": list(self._texts), "alerts": self._urgent + self._others}
        )
        inert = Markup(data.decode().replace("<", r"\u003c"))  # nothing in it can end its element
        write_page(
            path,
            "scan_report.html",
            "scan_report.js",
            title="Attacks in the logs",
            summary=summary,
            gaps=TextTable(("Where", "What"), gaps),
            data=inert,
        )

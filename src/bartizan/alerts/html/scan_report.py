"""The report of a scan. The page gets the alerts as data, and its script does the rest."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from bartizan.alerts.escape import printable, shorten
from bartizan.alerts.html import write_page
from bartizan.alerts.json_rows import Raw, encode, grouped, json_rows, numbers
from bartizan.alerts.table import AlertTable
from bartizan.alerts.text_table import TextTable
from bartizan.native.texts import Texts, byte_set, join

MAX_ALERTS = 150_000  # of each kind: answered with 2xx or 5xx, and the others
_MAX_TEXT, _MAX_FINDINGS = 300, 3
_UNUSUAL = byte_set([*range(0x20), *range(0x7F, 0x100)])


def _is_unusual(texts: Texts) -> Any:
    return texts.find(_UNUSUAL) < texts.ends


def _findings(alerts: AlertTable) -> Raw:
    """A few findings for each alert: a field and, unless it is secret, three parts of text."""
    found = alerts.findings
    rows = np.flatnonzero(
        np.arange(len(found.alert)) - alerts.first_findings[found.alert] < _MAX_FINDINGS
    )
    field, *parts = (
        one[rows].map(printable, _is_unusual(one[rows])) for one in (found.field, *found.parts)
    )
    is_shown = field.only(~found.is_secret[rows])
    items = json_rows(
        lambda shown, *row: row if shown else row[:1], is_shown, field, *parts, end=","
    )
    return grouped(items, found.alert[rows], len(alerts))


class ScanReport:
    """Collects a scan's alerts, and writes them as one searchable page."""

    def __init__(self) -> None:
        self._rows: tuple[list[bytes], list[bytes]] = [], []  # the urgent ones, and the others
        self._room, self._left_out = [MAX_ALERTS, MAX_ALERTS], 0
        self._texts: dict[str, int] = {}  # those that repeat are sent once

    def add(self, alerts: Any) -> None:
        is_urgent = np.isin(alerts.status // 100, (2, 5))
        kinds = [np.flatnonzero(is_urgent != kind)[:room] for kind, room in enumerate(self._room)]
        self._left_out += len(alerts) - sum(map(len, kinds))
        rows = self._encode(alerts) if any(map(len, kinds)) else None
        for kind, chosen in enumerate(kinds):
            if rows and len(chosen):
                self._room[kind] -= len(chosen)
                self._rows[kind].append(join(rows[chosen]).data[:-1].tobytes())

    def _number(self, text: str) -> str:
        return str(self._texts.setdefault(shorten(text, _MAX_TEXT), len(self._texts)))

    def _encode(self, alerts: AlertTable) -> Texts:
        shared = alerts.files, alerts.attack, alerts.client, alerts.method, alerts.agent
        target = alerts.target.otherwise(alerts.unparsed)
        needs_work = _is_unusual(target) | (target.lengths > _MAX_TEXT)
        seconds = alerts.time.map(
            lambda text: text and repr(datetime.fromisoformat(text).timestamp())
        )
        return json_rows(
            lambda *row: [cell or None for cell in row[:-2]] + list(row[-2:]),
            *(Raw(column.map(self._number)) for column in shared),
            Raw(numbers(alerts.line)),
            Raw(seconds),
            Raw(numbers(alerts.status).only(alerts.status > 0)),
            Raw(numbers(alerts.score, 3)),
            target.map(partial(shorten, length=_MAX_TEXT), needs_work),
            _findings(alerts),
            end=",",
        )

    def write(self, path: Path, summary: str, gaps: Sequence[Sequence[str]]) -> None:
        """`gaps` are rows of a place, and what was not read there."""
        if self._left_out:
            summary += (
                f" This page leaves out the last {self._left_out:,} alerts; --output has all."
            )
        rows = b",".join(self._rows[0] + self._rows[1]).decode()
        data = f'{{"texts":{encode(list(self._texts))},"alerts":[{rows}]}}'
        inert = Markup(data.replace("<", r"\u003c"))  # nothing in it can end its element
        write_page(
            path,
            "scan_report.html",
            "scan_report.js",
            title="Attacks in the logs",
            summary=summary,
            gaps=TextTable(("Where", "What"), gaps),
            data=inert,
        )

"""The report of a scan. The page gets it as data, and the files in `scripts` do the rest."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from time import gmtime, strftime
from typing import Any

import numpy as np
from markupsafe import Markup

from bartizan.alerts.attacker import Assessment, Attacker, Breach, Evidence
from bartizan.alerts.escape import printable
from bartizan.alerts.html import write_page
from bartizan.alerts.json_rows import Raw, encode, grouped, json_rows, numbers
from bartizan.alerts.table import AlertTable
from bartizan.native.texts import Texts, byte_set, join

MAX_ALERTS = 150_000  # of each kind: answered with 2xx or 5xx, and the others
MAX_ATTACKERS = 20_000  # and as many breaches
# The size at which the page takes no more of each kind. Browsers refuse a string of 512 MB.
MAX_BYTES = 200 << 20, 100 << 20
MAX_TEXT = 32_768  # four times the longest URL that nginx and Apache accept by default

_UNUSUAL = byte_set([*range(0x20), *range(0x7F, 0x100)])
_SCRIPTS = "elements calendar data state search attackers alerts timeline page"  # in this order


def _shown(text: str) -> str:
    extra = len(text) - MAX_TEXT
    return printable(f"{text[:MAX_TEXT]}… [{extra:,} more characters]" if extra > 0 else text)


def _shown_column(texts: Texts) -> Texts:
    return texts.map(_shown, (texts.find(_UNUSUAL) < texts.ends) | (texts.lengths > MAX_TEXT))


def _inert(json: str) -> str:
    """Nothing in the result can end its element."""
    return json.replace("<", r"\u003c")


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None


def _period(assessment: Assessment) -> list[str]:
    ends = filter(None, (assessment.first, assessment.last))
    return [strftime("%Y-%m-%d %H:%M:%S", gmtime(end.timestamp())) for end in ends]


def _evidence(evidence: Evidence) -> dict[str, object]:
    return {
        "file": _shown(evidence.file),
        "line": evidence.line,
        "time": _seconds(evidence.time),
        "action": _shown(evidence.method),
        "target": _shown(evidence.target),
        "outcome": evidence.status,
        "count": evidence.count,
    }


def _attacker(attacker: Attacker) -> dict[str, object]:
    return {
        "address": _shown(attacker.address),
        "reasons": [
            {
                "kind": one.kind,
                "text": _shown(one.text),
                "evidence": [*map(_evidence, one.evidence)],
            }
            for one in attacker.reasons
        ],
        "whyNoBan": _shown(attacker.why_no_ban),
        "total": attacker.requests,
        "hostile": attacker.hostile_requests,
        "first": _seconds(attacker.first),
        "last": _seconds(attacker.last),
        "agent": _shown(attacker.agent),
    }


def _breach(breach: Breach) -> dict[str, object]:
    address, text = _shown(breach.address), _shown(breach.text)
    return {"address": address, "text": text, "evidence": _evidence(breach.evidence)}


def _findings(alerts: AlertTable) -> Raw:
    """Each alert's findings. One has a length only if it is an excerpt, and no text if secret."""
    found = alerts.findings
    items = json_rows(
        lambda is_shown, field, attack, score, length, *parts: (
            [field, attack, score, length or None, *(parts if is_shown else ())]
        ),
        found.attack.only(~found.is_secret),
        _shown_column(found.field),
        found.attack,
        Raw(numbers(found.score, 3)),
        Raw(numbers(found.length).only(found.evidence.lengths < found.length)),
        *map(_shown_column, found.parts),
        end=",",
    )
    return grouped(items, found.alert, len(alerts))


class ScanReport:
    """Collects a scan's alerts, and writes them with its assessment as one page."""

    def __init__(self) -> None:
        self._rows: tuple[list[str], list[str]] = [], []  # the urgent ones, and the others
        self._kept, self._left_out, self._size = [0, 0], 0, 0
        self._texts: dict[str, int] = {}  # those that repeat are sent once

    def add(self, alerts: Any) -> None:
        is_urgent = np.isin(alerts.status // 100, (2, 5))
        kinds = [np.flatnonzero(is_urgent != kind)[: self._room(kind)] for kind in range(2)]
        self._left_out += len(alerts) - sum(map(len, kinds))
        rows = self._encode(alerts) if any(map(len, kinds)) else None
        for kind, chosen in enumerate(kinds):
            if rows and len(chosen):
                self._rows[kind].append(_inert(join(rows[chosen]).data[:-1].tobytes().decode()))
                self._kept[kind] += len(chosen)
                self._size += len(self._rows[kind][-1])

    def _room(self, kind: int) -> int:
        return MAX_ALERTS - self._kept[kind] if self._size < MAX_BYTES[kind] else 0

    def _number(self, text: str) -> str:
        if (text := _shown(text)) not in self._texts:
            self._texts[text] = len(self._texts)
            self._size += len(_inert(encode(text)))
        return str(self._texts[text])

    def _encode(self, alerts: AlertTable) -> Texts:
        """The columns are in the order of `readAlert`, in `scripts/data.js`."""
        shared = alerts.files, alerts.client, alerts.method, alerts.agent, alerts.time_error
        seconds = alerts.time.map(
            lambda text: text and repr(datetime.fromisoformat(text).timestamp())
        )
        return json_rows(
            lambda *row: [cell or None for cell in row[:-3]] + list(row[-3:]),
            *(Raw(column.map(self._number)) for column in shared),
            Raw(numbers(alerts.line)),
            Raw(seconds),
            Raw(numbers(alerts.status).only(alerts.status > 0)),
            Raw(numbers(alerts.complete)),
            _shown_column(alerts.target.otherwise(alerts.unparsed)),
            _shown_column(alerts.referer),
            _findings(alerts),
            end=",",
        )

    def _data(self, assessment: Assessment) -> Markup:
        others = {
            "attackers": [*map(_attacker, assessment.attackers[:MAX_ATTACKERS])],
            "breaches": [*map(_breach, assessment.breaches[:MAX_ATTACKERS])],
            "first": _seconds(assessment.first),
            "last": _seconds(assessment.last),
            "texts": list(self._texts),
            "urgentAlerts": self._kept[0],
        }
        rows = ",".join(self._rows[0] + self._rows[1])
        return Markup(f'{{"alerts":[{rows}],{_inert(encode(others))[1:]}')

    def _say_left_out(self, assessment: Assessment) -> list[str]:
        excess = (
            (len(assessment.breaches) - MAX_ATTACKERS, "lesser attacks that may have worked"),
            (len(assessment.attackers) - MAX_ATTACKERS, "lesser attackers; --attackers has all"),
            (self._left_out, "later alerts, also from its counts; --output has all"),
        )
        return [f"This page leaves out {count:,} {what}." for count, what in excess if count > 0]

    def write(
        self,
        path: Path,
        summary: str,
        gaps: Sequence[Sequence[str]],
        assessment: Assessment,
        files: Sequence[str],
    ) -> None:
        """`gaps` are rows of a place, and what was not read there."""
        has_attacks = any(self._kept) or assessment.attackers or assessment.breaches
        write_page(
            path,
            "scan_report.html",
            styles=["scan_report.css"],
            scripts=[f"scripts/{name}.js" for name in _SCRIPTS.split()],
            title="Attacks in the logs",
            summary=summary,
            files=files,
            period=_period(assessment),
            has_breaches=bool(assessment.breaches),
            advice=assessment.advice,
            left_out=self._say_left_out(assessment),
            gaps=gaps,
            data=self._data(assessment) if has_attacks else "",
        )

"""Many alerts on requests at once, as columns. A log under attack has millions of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

import numpy as np

from bartizan.alerts.counts import Group
from bartizan.alerts.request import Alert, domain_of, path_of
from bartizan.alerts.verdict import Finding
from bartizan.native.records import Array
from bartizan.native.texts import Texts, byte_set

_QUESTION_MARK, _SLASH = byte_set(b"?"), byte_set(b"/")


@dataclass(frozen=True)
class FindingTable:
    """The columns are those of `Finding`."""

    alert: Array  # the row of each finding's alert, in rising order
    field: Texts
    attack: Texts
    score: Array
    length: Array
    is_secret: Array
    evidence: Texts
    highlight: Array
    parts: Sequence[Texts]  # the evidence before, in and after the highlight

    def __iter__(self) -> Iterator[Finding]:
        known = self.field, self.attack, self.score, self.length
        columns = (one.tolist() for one in (*known, self.evidence, self.highlight, self.is_secret))
        for *row, evidence, highlight, is_secret in zip(*columns, strict=True):
            yield Finding(*row, *(() if is_secret else (evidence, tuple(highlight))))


@dataclass
class AlertTable:
    """The columns are those of `Alert`. Every alert has a finding, and all are from one file."""

    attack: Texts
    score: Array
    complete: Array
    findings: FindingTable
    time: Texts  # in ISO form
    client: Texts
    method: Texts
    target: Texts
    referer: Texts
    agent: Texts
    file: str
    line: Array
    status: Array  # 0 if there is none
    unparsed: Texts
    time_error: Texts

    def __len__(self) -> int:
        return len(self.line)

    def __iter__(self) -> Iterator[Alert]:
        findings, counts = iter(self.findings), np.bincount(self.findings.alert).tolist()
        columns = {
            name: column.tolist()
            for name, column in vars(self).items()
            if hasattr(column, "tolist")
        }
        for place, count in enumerate(counts):
            row = {name: column[place] for name, column in columns.items()}
            row["time"] = datetime.fromisoformat(row["time"]) if row["time"] else None
            row["status"] = row["status"] or None
            yield Alert(**row, findings=tuple(islice(findings, count)), file=self.file)

    @property
    def files(self) -> Texts:
        return Texts.of([self.file])[np.zeros(len(self), int)]

    @property
    def first_findings(self) -> Array:
        """The row of each alert's strongest finding."""
        return np.searchsorted(self.findings.alert, np.arange(len(self)))

    def split_target(self) -> tuple[Texts, Texts, Texts]:
        """Return the domain, the path and the query."""
        target, mark = self.target, self.target.find(_QUESTION_MARK)
        head = Texts(target.data, target.starts, mark).otherwise(target)
        is_other = head.find(_SLASH) > head.starts  # most heads are paths already
        query = Texts(target.data, np.minimum(mark + 1, target.ends), target.ends)
        return head.only(is_other).map(domain_of, is_other), head.map(path_of, is_other), query

    def groups(self) -> Iterator[Group]:
        """Count the alerts for a summary."""
        columns = {"Class": self.attack, "Path": self.split_target()[1]}
        for heading, column in columns.items():
            pairs = column.distinct()[1] << 32 | self.status
            _, firsts, counts = np.unique(pairs, return_index=True, return_counts=True)
            rows, counts = np.sort(firsts), counts[np.argsort(firsts)]
            groups = column[rows].tolist(), self.status[rows].tolist(), counts.tolist()
            for key, status, count in zip(*groups, strict=True):
                yield heading, key, status or None, count
